"""The ways to say what is to be erased: by task, age, person or text."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import UTC, datetime

from ahocorasick_rs import BytesAhoCorasick

from ledger.chain.names import find_task
from ledger.entry_fields import format_time
from ledger.errors import InvalidEvent, InvalidQuery
from ledger.integrity.matching import Texts, folded, text_of
from ledger.store import Record, Snapshot
from ledger.store.erasing import kept_digest
from ledger.store.spans import Waiting

# These say why something was erased, held or handed out, which must outlast the content.
_AUDIT_TRAIL_KINDS = {"content.erased", "hold.placed", "hold.released", "bundle.sealed", "original.erased"}

# Anything shorter, such as "ok" or "Done.", is no sign of a copy.
_MIN_COPY_LENGTH = 12


class Selection(ABC):
    """Decides which records an erasure takes."""

    names_text = False
    """Whether it is given by a text that should stay nowhere, so that `is_revealed_by` can be true."""

    @abstractmethod
    def takes(self, record: Record) -> bool: ...

    @abstractmethod
    def takes_waiting(self, span: Waiting) -> bool:
        """Like `takes`, for a span that waits for an ancestor and so is in no task yet."""

    def candidates(self, log: Snapshot, marks: Collection[str]) -> Iterator[Record]:
        """At least the records that it takes or finds a copy in, and those with a mark in their entry."""
        return log.records()

    def takes_original(self, chunk: Record, tasks: Collection[str]) -> bool:
        """Like `takes`, for an `original.kept` whose archive holds records of these tasks."""
        return self.takes(chunk)

    def takes_from_hooks(self, text: str, time: str | None) -> bool:
        """Like `takes`, for a failure that a hook logged, or a session's file with its name."""
        return self.is_revealed_by(text)

    def finds_copy_in(self, record: Record) -> bool:
        """Whether a record that it does not take repeats some of what it does."""
        return False

    def is_revealed_by(self, value: object) -> bool:
        """Whether keeping this value would keep the very thing that was to go."""
        return False


Select = Callable[[Snapshot], Selection]
"""Makes a selection anew for each view of the log."""


def selector(
    *, task: str | None, before: datetime | None, person: str | None, matching: str | None
) -> Select:
    match task, before, person, matching:
        case str(name), None, None, None:
            return lambda log: ByTask(log, [find_task(log, name)])
        case None, datetime() as moment, None, None:
            return lambda _: ByAge(moment)
        case None, None, str(name), None:
            return lambda log: ByPerson(log, name)
        case None, None, None, str(text):
            return lambda log: ByText(log, text)
    raise InvalidQuery("give exactly one of task, before, person and matching")


class ByAge(Selection):
    """Selects all from before a time."""

    def __init__(self, before: datetime) -> None:
        self._before = format_time(before.astimezone(UTC))

    def takes(self, record: Record) -> bool:
        entry = record.entry
        return (
            record.kind not in _AUDIT_TRAIL_KINDS and str(entry.get("time", record.recorded)) < self._before
        )

    def takes_waiting(self, span: Waiting) -> bool:
        start = json.loads(span.outline)["start"]
        return (
            format_time(datetime.fromtimestamp(start / 1e6, UTC)) if start else span.received
        ) < self._before

    def takes_from_hooks(self, text: str, time: str | None) -> bool:
        return time is not None and time < self._before


class ByText(Selection):
    """Selects all that contains a text, however it is spelled."""

    names_text = True

    def __init__(self, log: Snapshot, text: str) -> None:
        if not folded(text).strip():
            raise InvalidEvent("the text to erase is empty, and would match everything")
        self._log, self._texts = log, Texts([text])

    def takes(self, record: Record) -> bool:
        return _are_in_content(self._texts, self._log, record)

    def takes_waiting(self, span: Waiting) -> bool:
        return self._texts.are_in(list(span.parsed_content.values()))

    def is_revealed_by(self, value: object) -> bool:
        return self._texts.are_in(value)


class ByTask(Selection):
    """Selects tasks and all below them, with the copies that delegating left in their parents."""

    def __init__(self, log: Snapshot, tasks: Iterable[str]) -> None:
        self._log = log
        self._tasks = {member for task in tasks for member in log.subtree(task)}
        self._parents = {parent for task in self._tasks if (parent := log.parent(task))} - self._tasks
        own = log.outline(self._tasks)
        self._texts = Texts(
            text for record in own if record.task in self._tasks for text in _instructions_and_answers(record)
        )
        self._results = {record.id for record in own if record.kind == "result.returned"}
        self._calls, self._other_spawns = self._delegating_calls(own)
        self._traces = traces_of(log, self._tasks)

    def candidates(self, log: Snapshot, marks: Collection[str]) -> Iterator[Record]:
        """A copy can be anywhere, so the bytes of all content are searched, but few records are parsed."""
        named = (f'"{id}"' for id in (*self._tasks, *self._parents, *self._results))
        in_entries = BytesAhoCorasick([mark.encode() for mark in (*marks, *named)])
        return log.sifted(
            lambda entry, content: (
                bool(in_entries.find_matches_as_indexes(entry)) or self._texts.may_be_in(content)
            )
        )

    def takes_waiting(self, span: Waiting) -> bool:
        """Whether the span is in one of the tasks' traces. Its own task is not known yet."""
        return span.trace in self._traces

    def takes_original(self, chunk: Record, tasks: Collection[str]) -> bool:
        return not self._tasks.isdisjoint(tasks) or chunk.entry.get("trace_id") in self._traces

    def takes_from_hooks(self, text: str, time: str | None) -> bool:
        return self._texts.are_in(text) or self.is_revealed_by(text)

    def takes(self, record: Record) -> bool:
        entry = record.entry
        if record.kind in _AUDIT_TRAIL_KINDS:
            return False
        if (
            record.task in self._tasks
            or entry.get("child") in self._tasks
            or entry.get("result") in self._results
        ):
            return True
        if record.task not in self._parents:
            return False
        call = entry.get("event") or entry.get("call") or record.event_id
        # An answer also reaches the parent as the output of some tool that waits for it.
        is_delivery = record.kind in ("tool.returned", "evidence.kept") and call not in self._other_spawns
        return (call in self._calls and "child" not in entry) or (is_delivery and self.finds_copy_in(record))

    def finds_copy_in(self, record: Record) -> bool:
        return _are_in_content(self._texts, self._log, record)

    def _delegating_calls(self, own: list[Record]) -> tuple[set[str], set[str]]:
        """The calls that instructed these tasks, with their programs; and those that spawned others."""
        spawns = [record.entry for record in self._log.outline(self._parents) if "child" in record.entry]
        naming = [
            *(record.entry for record in own),
            *(spawn for spawn in spawns if spawn["child"] in self._tasks),
        ]
        calls, waiting = set(), [entry["call"] for entry in naming if "call" in entry]
        while waiting:
            if (call := waiting.pop()) not in calls:
                calls.add(call)
                record = self._log.with_id(call)
                waiting += [record.entry["within"]] if record and "within" in record.entry else []
        return calls, {spawn["call"] for spawn in spawns if "call" in spawn} - calls


class ByPerson(ByTask):
    """Selects a person's tasks, and whatever else names them as its author, such as a verdict."""

    names_text = True

    def __init__(self, log: Snapshot, person: str) -> None:
        self._name = ByText(log, person)
        self._person = folded(person)
        super().__init__(
            log, {record.task for record in log.of_kind("task.started") if self._is_theirs(record)}
        )
        waiting = log.spans.waiting()
        self._traces |= {
            span.trace for span in waiting if folded(span.parsed_content.get("person", "")) == self._person
        }

    def candidates(self, log: Snapshot, marks: Collection[str]) -> Iterator[Record]:
        return log.records()

    def takes(self, record: Record) -> bool:
        return self._is_theirs(record) or super().takes(record)

    def takes_waiting(self, span: Waiting) -> bool:
        return self._name.takes_waiting(span) or super().takes_waiting(span)

    def takes_original(self, chunk: Record, tasks: Collection[str]) -> bool:
        """Like `ByTask`'s, but also takes spans that are in no task and name the person."""
        return super().takes_original(chunk, tasks) or (not tasks and self._name.takes(chunk))

    def finds_copy_in(self, record: Record) -> bool:
        return self._name.takes(record)

    def is_revealed_by(self, value: object) -> bool:
        return self._name.is_revealed_by(value)

    def _is_theirs(self, record: Record) -> bool:
        return "person_id" in record.entry and folded(record.content.get("person", "")) == self._person


def _are_in_content(texts: Texts, log: Snapshot, record: Record) -> bool:
    if not texts:
        return False
    if record.kind == "original.kept":
        paths = [record.content.get("path"), record.content.get("log")]
        return texts.are_in(paths) or texts.are_in_lines(log.originals.text(record))
    if digest := kept_digest(record):
        return texts.are_in(text_of(log.evidence(digest) or b""))
    # The names of an event's own fields are not recorded text, and neither is a hash.
    recorded = record.content | {"source": record.content.get("source", {}).get("path")}
    return texts.are_in(list(recorded.values()))


def traces_of(log: Snapshot, tasks: Iterable[str]) -> set[str]:
    """The traces in which spans wait that may be these tasks', or turns of their conversations."""
    if not (outlines := [(span.trace, json.loads(span.outline)) for span in log.spans.waiting()]):
        return set()
    entries = [record.entry for record in log.outline(tasks)]
    conversations = {entry["conversation"] for entry in entries if "conversation" in entry}
    own = {entry["task"] for entry in entries}
    turns = {
        trace
        for trace, outline in outlines
        if outline["conversation"] in conversations or outline.get("recorded_task") in own
    }
    return turns | {entry["trace_id"] for entry in entries if "trace_id" in entry}


def _instructions_and_answers(record: Record) -> Iterator[str]:
    """A task's instructions and answers, where they are long enough to identify a copy."""
    content, envelope = record.content, record.content.get("envelope", {})
    texts = [
        content.get("instructions"),
        content.get("text"),
        envelope.get("assessment"),
        *envelope.get("findings", ()),
    ]
    return (text.strip() for text in texts if text and len(text.strip()) >= _MIN_COPY_LENGTH)
