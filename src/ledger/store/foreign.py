"""Decides whether a token's entry reaches into another's record, and so needs a reviewer's confirmation.

A task belongs to the token of its first entry, or to nobody's token if that came without one. Another token
may continue it, if the task is shared with it, but never change what is there. docs/trust.md has the rules.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from ledger.entry_fields import Fields, channel_of, token_of
from ledger.events.administration import ADMINISTRATIVE_KINDS
from ledger.store.entries import Record
from ledger.store.retractions import standing
from ledger.store.snapshot import Snapshot

# None of these can clear a finding.
_HARMLESS = ("source.changed", "evidence.kept", "original.kept")
_STEPS = ("task.revised", "task.ended", "result.returned", "result.delivered", "result.accepted")
_USES = ("result.delivered", "result.accepted", "result.reconciled")
_WORK = ("tool.called", "tool.returned", "usage.recorded", "task.spawned", "task.ended", "result.returned")
_TERMS = ("authority", "effective", "delegable", "context")
_PROGRAMS = ("append", "recorder")


class _Others:
    """What stands of other tokens' entries in one task, without their calls."""

    def __init__(self, log: Snapshot, task: str, token: str | None) -> None:
        self.by_kind: defaultdict[str, list[Record]] = defaultdict(list)
        for record in standing(log.outline_from(task, 1)):
            if token_of(record.writer) != token:
                self.by_kind[record.kind].append(record)
        self.spawns = {each.entry["child"]: each for each in self.by_kind["task.spawned"]}
        self.last_step = max(
            (_place(each.entry) for kind in _STEPS for each in self.by_kind[kind]), default=None
        )


class Owners:
    """Who owns which task, during one append."""

    def __init__(self, log: Snapshot, flushed_view: Callable[[], Snapshot]) -> None:
        self._log, self.flushed_view = log, flushed_view
        self._first_writers: dict[str, str | None] = {}
        self._others: dict[str, _Others] = {}
        self._token: str | None = None

    def note_first(self, task: str, writer: str) -> None:
        self._first_writers[task] = writer

    def first_writer(self, task: str) -> str | None:
        if task not in self._first_writers:
            self._first_writers[task] = self._log.first_writer(task)
        return self._first_writers[task]

    def others_in(self, task: str) -> _Others:
        """The entries that did not come with the present token. That token cannot change them."""
        if task not in self._others:
            self._others[task] = _Others(self.flushed_view(), task, self._token)
        return self._others[task]

    def is_foreign(self, entry: Fields) -> bool:
        """Whether an entry that comes with a token that may write needs confirmation."""
        if (token := token_of(entry["writer"])) != self._token:
            self._token, self._others = token, {}
        if entry["kind"] in ADMINISTRATIVE_KINDS:
            # Only exported spans bring these, and the server's own notes on a push.
            return channel_of(entry["writer"]) != "push"
        return entry["kind"] not in _HARMLESS and _Arrival(self, entry).is_foreign()


class _Arrival:
    """One entry on its way into the log, beside what the log has so far."""

    def __init__(self, owners: Owners, entry: Fields) -> None:
        self._owners, self._entry = owners, entry
        self._kind, self._task, self._token = entry["kind"], entry["task"], token_of(entry["writer"])
        self._channel = channel_of(entry["writer"])

    def is_foreign(self) -> bool:
        if self._overrides_another():
            return True
        if not self._is_anothers(self._task):
            return False
        if self._kind == "event.retracted" or "corrects" in self._entry:
            return not self._is_own(self._entry.get("corrects") or self._entry["event"])
        if self._channel == "otlp" and self._is_own_part_of_trace():
            return False
        return not (self._may_continue() and self._only_continues())

    def _overrides_another(self) -> bool:
        """What not even a task's owner may do, since the task may be shared or have relatives."""
        entry = self._entry
        if "corrects" in entry:
            return self._is_by_another(self._log.with_id(entry["corrects"]))
        match self._kind:
            case "event.retracted":
                return self._is_by_another(self._log.with_id(entry["event"]))
            case "task.spawned":
                return self._is_anothers(entry["child"]) and self._log.parent(entry["child"]) != self._task
            case "result.reconciled":  # Whether an answer still holds is for those who asked to say.
                result, parent = self._log.with_id(entry["result"]), self._log.parent(self._task)
                return bool(result and result.task == self._task and parent and self._is_anothers(parent))
        return False

    def _is_own_part_of_trace(self) -> bool:
        """A trace spans services, and each adds its own calls and children to the task that called it."""
        if self._first_channel not in ("otlp", "import:otlp", "recorder"):
            return False
        match self._kind:
            case "tool.called":
                return "revision" not in self._entry
            case "usage.recorded":
                return not self._entry["cumulative"]
            case "tool.returned":
                return self._is_own(self._entry["call"])
            case "result.delivered":
                return self._is_own(self._entry["result"])
            case "task.spawned":  # A handoff would excuse a task from answering.
                is_expected = self._entry["via"] == "call" or self._first_channel != "recorder"
                return is_expected and not self._spawns_again()
            case "task.described":
                return not self._restates_terms()
        return False

    def _may_continue(self) -> bool:
        if self._is_same_log or any(map(self._has_continued, self._log.latest_first(self._task))):
            return True
        return self._is_parent or self._has_open_handover() or self._awaits_worker()

    def _only_continues(self) -> bool:
        """Whether the entry leaves all that others have recorded as it is."""
        entry = self._entry
        match self._kind:
            case "tool.called" | "usage.recorded" | "task.handed_over" | "source.reread" | "events.dropped":
                return True
            case "tool.returned":
                return self._is_own(entry["call"]) or not self._has_returned(entry["call"])
            case "task.spawned":
                return not self._spawns_again()
            case "task.started":
                return not self._others("task.started") and not self._restates_terms()
            case "task.described":
                return not self._restates_terms()
            case "task.rewound" | "source.damaged":  # A hole can turn "late" into "unknown".
                return not (entry.get("records_lost") or entry.get("affects_lateness"))
            case "task.revised":
                return not self._others("task.revised") or (self._may_decide() and not self._is_backdated())
        if self._kind in _USES and not self._may_use_result():
            return False
        return self._kind in (*_STEPS, *_USES) and not self._is_backdated()

    def _may_use_result(self) -> bool:
        entry = self._entry
        if self._is_own(entry["result"]):
            return True
        if self._kind == "result.reconciled" and (entry.get("author") != "agent" or self._is_same_log):
            return False
        named = entry.get("in_force", {}) | {self._task: entry.get("revision")}
        is_current = all(each is None or each == self._newest_revision(task) for task, each in named.items())
        return is_current and (self._may_decide() or self._has_asked_for(entry["result"]))

    def _may_decide(self) -> bool:
        """Whether it may give instructions and use others' results. Taking up a brief does not give that."""
        return self._is_same_log or bool(self._others("task.handed_over")) or self._is_parent

    def _has_asked_for(self, result: str) -> bool:
        answer = self._log.with_id(result)
        return answer is not None and self._has_spawned(self._task, answer.task)

    def _has_spawned(self, parent: str, child: str) -> bool:
        spawns = standing(self._log.outline_from(parent, 1))
        return any(each.entry.get("child") == child and not self._is_by_another(each) for each in spawns)

    @property
    def _is_same_log(self) -> bool:
        """Whether a runtime's log gave both the task and this entry, as on two devices with a copy each."""
        first, this = (way.partition(":")[2] for way in (self._first_channel, self._channel))
        return first == this != "" and this != "otlp"

    @property
    def _first_channel(self) -> str:
        return channel_of(self._owners.first_writer(self._task) or "")

    @cached_property
    def _is_parent(self) -> bool:
        parent = self._log.parent(self._task)
        return parent is not None and self._channel != "otlp" and self._has_spawned(parent, self._task)

    def _has_continued(self, record: Record) -> bool:
        return not self._is_by_another(record) and _takes_part(record)

    def _has_open_handover(self) -> bool:
        """Each handover admits one more token."""
        if not (handovers := self._others("task.handed_over")):
            return False
        tokens = {token_of(each.writer) for each in self._log.latest_first(self._task) if _takes_part(each)}
        return len(tokens | {token_of(self._owners.first_writer(self._task) or "")}) <= len(handovers)

    def _awaits_worker(self) -> bool:
        """Whether it is a child that a program has only briefed, and whose parent is still at work."""
        parent = self._log.parent(self._task)
        if not parent or not {self._channel, self._first_channel} <= {*_PROGRAMS}:
            return False
        work = (each for each in self._log.latest_first(self._task) if each.kind in _WORK)
        if any(self._is_by_another(each) and not each.needs_confirmation for each in work):
            return False
        above = standing(self._log.outline_from(parent, 1))
        states = [each.kind for each in above if each.kind in ("task.revised", "task.ended")]
        return states[-1:] != ["task.ended"]

    def _spawns_again(self) -> bool:
        child = self._entry["child"]
        return self._log.parent(child) is not None and child in self._owners.others_in(self._task).spawns

    def _has_returned(self, call: str) -> bool:
        return any(each.entry["call"] == call for each in self._log.returns_of(self._task))

    def _restates_terms(self) -> bool:
        """Whether it states a boundary or context that another has stated. A sandbox may change later."""
        entry = self._entry
        applies_from_here = self._channel.startswith("import:") and not entry.get("after_the_fact")
        changing = {"effective"} if applies_from_here and not self._is_backdated() else set()
        if not (terms := (entry.keys() & _TERMS) - changing):
            return False
        parent = self._log.parent(self._task)
        spawn = self._owners.others_in(parent).spawns.get(self._task) if parent else None
        statements = [*self._others("task.started"), *self._others("task.described"), *filter(None, [spawn])]
        return any(terms & each.entry.keys() for each in statements)

    def _is_backdated(self) -> bool:
        """Whether it would stand before a step that another has recorded."""
        if "order" not in self._entry:
            return bool(self._entry.get("by_time"))
        last = self._owners.others_in(self._task).last_step
        return last is not None and _place(self._entry) < last

    def _newest_revision(self, task: str) -> str | None:
        revisions = [
            each for each in standing(self._log.outline_from(task, 1)) if each.kind == "task.revised"
        ]
        return max(reversed(revisions), key=lambda each: _place(each.entry)).event_id if revisions else None

    def _others(self, kind: str) -> list[Record]:
        return self._owners.others_in(self._task).by_kind[kind]

    @cached_property
    def _log(self) -> Snapshot:
        return self._owners.flushed_view()

    def _is_anothers(self, task: str) -> bool:
        first = self._owners.first_writer(task)
        return first is not None and token_of(first) != self._token

    def _is_by_another(self, record: Record | None) -> bool:
        return record is not None and token_of(record.writer) != self._token

    def _is_own(self, event: str) -> bool:
        record = self._log.with_id(event)
        return record is not None and not self._is_by_another(record) and not record.needs_confirmation


def _takes_part(record: Record) -> bool:
    """Whether the entry shows that its writer was admitted to the task."""
    is_work = record.kind in (*_WORK, *_STEPS, "task.started", "task.described")
    return is_work and not record.needs_confirmation and record.channel in _PROGRAMS


def _place(entry: Fields) -> tuple[bool, list[int]]:
    """Where an entry stands in its task. Those without an order come last."""
    return "order" not in entry, entry.get("order", [])
