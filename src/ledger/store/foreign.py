"""Decides whether a token's entry reaches into another's record, and so needs a reviewer's confirmation.

A task belongs to the token of its first entry, or to nobody's token if that came without one. Another token
may continue it, if the task is shared with it, but never change what is there.
docs/reference/foreign-entries.md has the rules.
"""

from collections.abc import Callable
from functools import cached_property

from ledger.entry_fields import Fields, channel_of, token_of
from ledger.events.administration import ADMINISTRATIVE_KINDS
from ledger.store.entries import Record
from ledger.store.shared_tasks import PROGRAMS, STEPS, SharedTask
from ledger.store.snapshot import Snapshot

# None of these can clear a finding.
_HARMLESS = ("source.changed", "evidence.kept", "original.kept")
_USES = ("result.delivered", "result.accepted", "result.reconciled")
_TERMS = ("authority", "effective", "delegable", "context")
_CEILING = {"authority", "delegable"}
"""Either can stand for what a task may hand on."""


class Owners:
    """Who owns which task, during one append."""

    def __init__(self, log: Snapshot, flushed_view: Callable[[], Snapshot]) -> None:
        self._log, self.flushed_view = log, flushed_view
        self._first_writers: dict[str, str | None] = {}
        self._shared: dict[str, SharedTask] = {}
        self._token: str | None = None

    def note_first(self, task: str, writer: str) -> None:
        self._first_writers[task] = writer

    def first_writer(self, task: str) -> str | None:
        if task not in self._first_writers:
            self._first_writers[task] = self._log.first_writer(task)
        return self._first_writers[task]

    def shared(self, task: str) -> SharedTask:
        if task not in self._shared:
            self._shared[task] = SharedTask(self.flushed_view(), task, self._token)
        return self._shared[task]

    def is_foreign(self, entry: Fields) -> bool:
        """Whether an entry that comes with a token that may write needs confirmation."""
        if (token := token_of(entry["writer"])) != self._token:
            self._token, self._shared = token, {}
        if entry["kind"] in ADMINISTRATIVE_KINDS:
            # Only exported spans bring these, and the server's own notes on a push.
            return channel_of(entry["writer"]) != "push"
        is_foreign = _Arrival(self, entry).is_foreign()
        if entry["kind"] == "task.revised" and not is_foreign and entry["task"] in self._shared:
            self._shared[entry["task"]].added.add(entry["id"])
        return is_foreign


class _Arrival:
    """One entry on its way into the log, beside what the log has so far."""

    def __init__(self, owners: Owners, entry: Fields) -> None:
        self._owners, self._entry = owners, entry
        self._kind, self._task, self._token = entry["kind"], entry["task"], token_of(entry["writer"])
        self._channel = channel_of(entry["writer"])

    def is_foreign(self) -> bool:
        if subject := self._entry.get("corrects") or (
            self._kind == "event.retracted" and self._entry["event"]
        ):
            return not self._may_take_back(subject)
        if self._kind in _HARMLESS:
            return False
        if self._reaches_a_relative():
            return True
        if not self._is_anothers(self._task):
            return self._undoes_a_handover()
        if self._channel == "otlp" and self._is_own_part_of_trace():
            return False
        return not (self._may_continue() and self._only_continues())

    def _may_take_back(self, event: str) -> bool:
        """Only what is its own, and that no other writer's record rests on."""
        if not (subject := self._log.with_id(event)):
            # A retraction may overtake its subject. A correction would take the id of whoever sends that.
            return "corrects" not in self._entry and not self._is_anothers(self._task)
        if self._is_by_another(subject):
            return False
        is_provisional = subject.is_from_span and subject.kind == "result.returned" and subject.answer is None
        is_for_another = self._is_anothers(self._task) or self._has_anothers_parent
        return subject.kind != "result.returned" or is_provisional or not is_for_another

    def _reaches_a_relative(self) -> bool:
        """What not even a task's owner may do."""
        entry = self._entry
        if self._kind == "task.spawned" and self._is_anothers(child := entry["child"]):
            return self._log.parent(child) != self._task and not self._owners.shared(child).has_no_opening
        if self._kind == "result.reconciled":  # Whether an answer still holds is for those who asked to say.
            result = self._log.with_id(entry["result"])
            return result is not None and result.task == self._task and self._has_anothers_parent
        return False

    def _undoes_a_handover(self) -> bool:
        """Whether the owner changes what another token has recorded in its task."""
        entry = self._entry
        if self._first_channel not in PROGRAMS:
            return False
        if self._kind == "tool.returned":
            is_anothers = self._is_by_another(self._log.with_id(entry["call"]))
            return is_anothers and entry["call"] in self._shared.others_returns
        if self._kind == "task.spawned":
            return self._spawns_again()
        return self._kind in STEPS and self._shared.is_backdated(entry)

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
        if self._is_same_log or self._is_parent or self._shared.is_admitted:
            return True
        return {self._channel, self._first_channel} <= {*PROGRAMS} and (
            self._awaits_worker() or (self._kind == "task.started" and self._shared.has_no_opening)
        )

    def _may_decide(self) -> bool:
        """Whether it may give instructions and use others' results. Taking up a brief does not give that."""
        return self._is_same_log or self._is_parent or self._shared.is_handed_over

    @property
    def _is_same_log(self) -> bool:
        """Whether a runtime's log gave both the task and this entry, as on two devices with a copy each."""
        first, this = (way.partition(":")[2] for way in (self._first_channel, self._channel))
        return first == this != "" and this != "otlp"

    @property
    def _is_parent(self) -> bool:
        owner = self._parent and self._owners.first_writer(self._parent)
        return bool(owner and token_of(owner) == self._token and self._channel != "otlp")

    def _awaits_worker(self) -> bool:
        """Whether it has only been briefed, and whoever asked for it still waits."""
        if self._parent:
            return self._shared.is_only_briefed and not self._owners.shared(self._parent).has_ended
        # The first release's recorder hands a task over without saying so.
        return self._channel == self._first_channel == "recorder" and self._shared.is_only_briefed

    def _only_continues(self) -> bool:
        """Whether the entry leaves all that others have recorded as it is."""
        entry, shared = self._entry, self._shared
        match self._kind:
            case "tool.called":
                is_placed = "revision" not in entry or shared.has_revision(entry["revision"])
                return is_placed and not shared.is_backdated(entry)
            case "usage.recorded" | "task.handed_over" | "source.reread" | "events.dropped":
                return True
            case "tool.returned":
                return self._is_own(entry["call"]) or entry["call"] not in shared.others_returns
            case "task.spawned":
                return not self._spawns_again()
            case "task.started":
                return not shared.others["task.started"] and not self._restates_terms()
            case "task.described":
                return not self._restates_terms()
            case "task.rewound" | "source.damaged":  # A hole can turn "late" into "unknown".
                return not (entry.get("records_lost") or entry.get("affects_lateness"))
            case "task.revised":
                return not shared.others["task.revised"] or (
                    self._may_decide() and not shared.is_backdated(entry)
                )
        if self._kind in _USES and not self._may_use_result():
            return False
        return self._kind in (*STEPS, *_USES) and not shared.is_backdated(entry)

    def _may_use_result(self) -> bool:
        entry, answer = self._entry, self._log.with_id(self._entry["result"])
        if self._is_own(entry["result"]):
            return True
        if self._kind == "result.reconciled" and (
            entry.get("author") != "agent" or self._is_same_log or self._shared.predates_work(entry)
        ):
            return False
        named = entry.get("in_force", {}) | {self._task: entry.get("revision")}
        if any(self._owners.shared(task).is_outdated(revision) for task, revision in named.items()):
            return False
        return self._may_decide() or (answer is not None and self._is_own_child(answer.task))

    def _is_own_child(self, task: str) -> bool:
        return self._log.parent(task) == self._task and task not in self._shared.others_spawns

    def _spawns_again(self) -> bool:
        child = self._entry["child"]
        return self._log.parent(child) is not None and child in self._shared.others_spawns

    def _restates_terms(self) -> bool:
        """Whether it states a boundary or context that another has stated. A sandbox may change later."""
        entry = self._entry
        applies_from_here = self._channel.startswith("import:") and not entry.get("after_the_fact")
        changing = {"effective"} if applies_from_here and not self._shared.is_backdated(entry) else set()
        if not (terms := (entry.keys() & _TERMS) - changing):
            return False
        terms |= _CEILING if terms & _CEILING else set()
        spawn = self._parent and self._owners.shared(self._parent).others_spawns.get(self._task)
        return bool(terms & self._shared.others_statements or (spawn and terms & spawn.entry.keys()))

    def _is_anothers(self, task: str) -> bool:
        first = self._owners.first_writer(task)
        return first is not None and token_of(first) != self._token

    def _is_by_another(self, record: Record | None) -> bool:
        return record is not None and token_of(record.writer) != self._token

    def _is_own(self, event: str) -> bool:
        record = self._log.with_id(event)
        return record is not None and not self._is_by_another(record) and not record.needs_confirmation

    @property
    def _has_anothers_parent(self) -> bool:
        return self._parent is not None and self._is_anothers(self._parent)

    @property
    def _first_channel(self) -> str:
        return channel_of(self._owners.first_writer(self._task) or "")

    @cached_property
    def _parent(self) -> str | None:
        return self._log.parent(self._task)

    @property
    def _shared(self) -> SharedTask:
        return self._owners.shared(self._task)

    @cached_property
    def _log(self) -> Snapshot:
        return self._owners.flushed_view()
