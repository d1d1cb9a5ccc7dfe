"""Turns the events of one opencode session into items.

Each event repeats a whole message or part. The first gives its place, and a later one says that it is final.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ledger import ids
from ledger.sources.opencode import tools
from ledger.sources.reader import Problem
from ledger.sources.records import Record, Unreadable, as_name, as_text, as_time, lookup
from ledger.sources.transcript.items import (
    Answered,
    Described,
    Instructed,
    Item,
    Items,
    LazyStart,
    ModelCalled,
    Moved,
    Place,
    Reported,
    Rewound,
    Sent,
    TokensUsed,
    TurnEnded,
)
from ledger.sources.transcript.unknown import unknown_record

Begin = Callable[[Record, Place, int | None], Items]
"""Gives a session's first items, from its description and the time of the last message that it copied."""

_KIND = re.compile(r"(\.created|\.updated)?(\.\d+)?$")
"""What to take off an event's type, such as `message.updated.1`."""
_AFTER_ITS_ITEMS = 99
_FORK_TITLE = re.compile(r".* \(fork #\d+\)", re.DOTALL)
_NO_TITLE = ("New session - ", "Child session - ")
_SHELL_COMMAND = "The following tool was executed by the user"
# `patch` repeats the files that a child changed. The rest is neither said nor done by anybody.
_SILENT_PARTS = {"reasoning", "patch", "snapshot", "retry", "agent", "text", "file"}


@dataclass
class _Message:
    """What is known of a message so far."""

    id: str
    place: Place
    number: int
    """Its place among the messages. For a reply, that of the newest one that the model was given."""
    is_users: bool
    model: str | None = None
    under: str | None = None
    is_summary: bool = False
    is_shell_command: bool = False
    has_words: bool = False
    has_only_files: bool = False
    texts: dict[str, str] = field(default_factory=dict)
    called_tools: bool = False
    was_refused: bool = False


class OpencodeParser:
    """Parses one session."""

    def __init__(self, task: str, begin: Begin, sent: set[str], *, is_child: bool) -> None:
        self._task, self._begin, self._is_child = task, begin, is_child
        self._sent = sent
        """The follow-ups in the family's calls. A fork can resume a child too, and then gets its answer."""
        self._is_tracked = True
        self._session: tuple[Record, Place] | None = None
        self._start = LazyStart(self._first_items)
        self._last_copy: int | None = None
        self._messages: dict[str, _Message] = {}
        self._done: set[str] = set()
        """What has been yielded, or is a fork's copy: ids of messages and parts, some with a stage."""
        self._revisions: list[tuple[int, str]] = []
        self._reports: list[tuple[int, str, Reported]] = []
        """Those that no model call has had, each with the number and the id of the message that holds it."""
        self._described: dict[str, object] = {}
        self._is_reverting = False
        self._place = Place(Path())

    def parse(self, path: Path, line: int, record: Record) -> Items:
        data, is_row = record["data"], "seq" not in record
        times = lookup(data, "info", "time") or {}
        time = data.get("time") or times.get("completed") or times.get("updated") or times.get("created")
        order = (0, line) if is_row else (1, record["seq"])
        if missing := self._missing_before(line, order):
            yield Problem(path, line, f"events are missing before this one: {missing}")
        self._place = Place(path, line, as_time(time) or self._place.time, order)
        for item in self._start.before(self._event(record["type"], data, self._place)):
            # Unlike events, rows change and vanish in opencode's normal course.
            yield replace(item, fingerprinted=None) if is_row and isinstance(item, Item) else item

    def _missing_before(self, line: int, order: tuple[int, int]) -> int:
        """opencode numbers a session's events without gaps. An unreadable line has used up a number."""
        last = self._place
        return max(order[1] - last.order[1] - (line - (last.line or 0)), 0) if last.order[:1] == (1,) else 0

    def place_of_damage(self, path: Path, line: int) -> Place:
        return Place(path, line, order=(*self._place.order, _AFTER_ITS_ITEMS))

    def _first_items(self) -> Items:
        if self._session:
            yield from self._begin(*self._session, self._last_copy)
            yield from self._title(*self._session)

    def _event(self, event_type: str, data: Record, place: Place) -> Items:
        kind = _KIND.sub("", event_type)
        was_reverting, self._is_reverting = self._is_reverting, kind.endswith(".removed")
        match kind:
            case "session":
                yield from self._session_changed(data["info"], place)
            case "message":
                yield from self._message(data["info"], place)
            case "message.part":
                yield from self._part(data["part"], place)
            case "message.removed" | "message.part.removed":
                self._reports = [each for each in self._reports if each[1] != data["messageID"]]
                if not was_reverting:
                    yield Rewound(str(place.order), place, records_lost=False)
            case _:
                yield from unknown_record(event_type, data, place)

    def _session_changed(self, info: Record, place: Place) -> Items:
        self._session = self._session or (info, place)
        # A child's parent names it at once, so it is a task even if nothing is said in it.
        if self._is_child or self._start.has_started:
            if self._changes("directory", info["directory"]):
                yield Moved("", place, folder=info["directory"])
            yield from self._title(info, place)
        else:
            self._session = self._session[0] | {"directory": info["directory"]}, self._session[1]

    def _title(self, info: Record, place: Place) -> Items:
        if not (self._is_child or info["title"].startswith(_NO_TITLE)):
            yield from self._describe(place, "title", info["title"])

    def _changes(self, fact: str, value: object) -> bool:
        before, self._described[fact] = self._described.get(fact), value
        return value != before

    def _describe(self, place: Place, fact: str, value: str | None) -> Items:
        if value and self._changes(fact, value):
            yield Described(f"{fact} {place.order}", place, facts={fact: value, "basis": "observed"})

    def _message(self, info: Record, place: Place) -> Items:
        id, created = info["id"], info["time"]["created"]
        if id in self._done:
            return
        if message := self._messages.get(id):
            if not message.is_users and "completed" in info["time"]:
                self._done.add(id)
                yield from self._completed(message, info, place)
        elif self._is_copy(created):
            self._last_copy = created
            self._done.add(id)
        else:
            place = place.at(as_time(created))
            self._place = place
            message = self._messages[id] = _Message(id, place, len(self._messages), info["role"] == "user")
            if not message.is_users:
                yield from self._reply_begins(message, info)

    def _is_copy(self, created: int) -> bool:
        """A fork begins with copies under new ids, which are older than itself."""
        info = self._session[0] if self._session and not self._messages else {}
        return bool(_FORK_TITLE.fullmatch(info.get("title", ""))) and created < info["time"]["created"]

    def _reply_begins(self, reply: _Message, info: Record) -> Items:
        if asked := self._messages.get(info.get("parentID", "")):
            reply.number, reply.is_shell_command = asked.number, asked.is_shell_command
            if asked.has_only_files:
                yield self._prompt(asked, asked.id, asked.place, None)
        reply.model, reply.is_summary = as_name(info.get("modelID")), info.get("summary") is True
        reply.under = next((id for number, id in reversed(self._revisions) if number <= reply.number), None)
        if not (reply.is_summary or reply.is_shell_command):
            yield from self._describe(reply.place, "model", reply.model)

    def _completed(self, reply: _Message, info: Record, place: Place) -> Items:
        steps, text = place.steps(), next(filter(None, reversed(reply.texts.values())), None)
        reply.texts.clear()
        if error := info.get("error"):
            reason = as_text(lookup(error, "data", "message")) or error["name"]
            is_abort = error["name"] == "MessageAbortedError"
            yield TurnEnded(
                reply.id, next(steps), status="interrupted" if is_abort else "failed", reason=reason
            )
        elif reply.is_summary:
            yield Rewound(reply.id, next(steps), cause="compaction", records_lost=False)
        elif reply.was_refused:
            yield TurnEnded(reply.id, next(steps), status="interrupted", reason="The human refused a call.")
        elif not reply.called_tools and info.get("finish") not in (None, "tool-calls", "unknown"):
            if text:
                is_whole = info["finish"] not in ("length", "content-filter", "error")
                yield Answered(
                    reply.id,
                    next(steps),
                    [text],
                    text=text,
                    complete=is_whole,
                    under=reply.under,
                    delivery_tracked=self._is_tracked,
                )
            yield TurnEnded(reply.id, next(steps), status="completed")

    def _part(self, part: Record, place: Place) -> Items:
        if part["id"] in self._done or (
            part["messageID"] in self._done and part["messageID"] not in self._messages
        ):
            return
        if not (message := self._messages.get(part["messageID"])):
            raise Unreadable(place.path, place.line, f"the event that began {part['messageID']} is missing")
        match part["type"]:
            case "text" | "subtask" | "file" | "compaction" if message.is_users:
                self._done.add(part["id"])
                yield from self._user_part(message, part, place)
            case "text" if message.id not in self._done:
                message.texts[part["id"]] = part["text"]
            case "step-start":
                yield from () if message.is_summary else self._model_called(message)
            case "step-finish":
                self._done.add(part["id"])
                yield _tokens(part, place, message.model)
            case "tool" if part["state"]["status"] != "pending":
                yield from self._tool(message, part, place.steps())
            case kind if kind not in _SILENT_PARTS and kind != "tool":
                self._done.add(part["id"])
                yield from unknown_record(f"part {kind}", part, place)

    def _user_part(self, message: _Message, part: Record, place: Place) -> Items:
        if part.get("synthetic"):
            message.is_shell_command |= part["text"] == _SHELL_COMMAND
            found = tools.reports(part["id"], part["text"], place)
            self._reports += [(message.number, message.id, report) for report in found]
        elif part["type"] == "file":
            message.has_only_files = not message.has_words
        elif (text := part.get("prompt") or part.get("text")) and not part.get("ignored"):
            yield self._prompt(message, part["id"], place, text)

    def _prompt(self, message: _Message, record: str, place: Place, text: str | None) -> Instructed:
        message.has_words, message.has_only_files = True, False
        said = self._said(message, record, place, text)
        if self._is_child:  # Only a call with the same words shows that the parent sent a later one.
            said.author, said.via = ("agent", "spawn") if len(self._revisions) == 1 else (None, "unknown")
            self._is_tracked = said.via == "spawn" or _mail(self._task, text) in self._sent
        return said

    def _said(self, message: _Message, record: str, place: Place, text: str | None) -> Instructed:
        self._revisions.append((message.number, record))
        return Instructed(record, place, [text], text=text, author="human")

    def _model_called(self, reply: _Message) -> Items:
        """The request was made when the reply was created, but only its first step shows that it arrived."""
        yield from (report for number, _, report in self._reports if number <= reply.number)
        self._reports = [each for each in self._reports if each[0] > reply.number]
        yield ModelCalled("", reply.place.then(1), under=reply.under)

    def _tool(self, reply: _Message, part: Record, steps: Iterator[Place]) -> Items:
        id, state, reply.called_tools = part["id"], part["state"], True
        if reply.is_shell_command:
            self._done.add(id)
            yield self._said(reply, id, next(steps), f"! {state['input']['command']}")
            return
        if f"{id} called" not in self._done:
            self._done.add(f"{id} called")
            yield tools.called(part, next(steps), reply.under)
        if (child := tools.child_of(part)) and f"{id} linked" not in self._done:
            self._done.add(f"{id} linked")
            yield (request := tools.request(part, child, next(steps), reply.under))
            if isinstance(request, Sent):
                self._sent.add(_mail(request.to, request.text))
        if state["status"] in ("completed", "error"):
            self._done.add(id)
            yield (result := tools.returned(part, place := next(steps)))
            found = tools.reports(id, state.get("output") or "", place) if child else ()
            self._reports += [(reply.number, reply.id, report) for report in found]
            if said := tools.human_input(part):
                yield self._said(reply, id, next(steps), said)
            else:
                reply.was_refused |= result.decided_by == "human"


def _mail(recipient: str | None, text: str | None) -> str:
    return ids.digest([recipient, text])


def _tokens(step: Record, place: Place, model: str | None) -> TokensUsed:
    """opencode's `input` leaves out the cache, and its `output` the reasoning."""
    tokens, cache = step["tokens"], step["tokens"]["cache"]
    facts = {
        "model": model,
        "input_tokens": tokens["input"] + cache["read"] + cache["write"],
        "output_tokens": tokens["output"] + tokens["reasoning"],
        "cached_tokens": cache["read"],
        "cache_write_tokens": cache["write"],
    }
    return TokensUsed(step["id"], place, [tokens], facts=facts)
