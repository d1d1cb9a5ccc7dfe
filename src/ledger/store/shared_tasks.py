"""What a token finds in a task that is not its own, and whether it may continue there."""

from collections import defaultdict
from functools import cached_property
from itertools import chain

from ledger.entry_fields import Fields, token_of
from ledger.store.entries import Record
from ledger.store.retractions import standing
from ledger.store.snapshot import Snapshot

STEPS = ("task.revised", "task.ended", "result.returned", "result.delivered", "result.accepted")
PROGRAMS = ("append", "recorder")
"""The channels of writers that record their own steps."""

_WORK = ("tool.called", "tool.returned", "usage.recorded", "task.spawned", "task.ended", "result.returned")
_TAKING_PART = {*_WORK, *STEPS, "task.started", "task.described"}


class SharedTask:
    """One task as one token finds it. Each fact is read once, so that a batch costs no more than its size."""

    def __init__(self, log: Snapshot, task: str, token: str | None) -> None:
        self._log, self._task, self._token = log, task, token
        self.added: set[str] = set()
        """The ids of the revisions that the token has added during this append."""

    @cached_property
    def others(self) -> defaultdict[str, list[Record]]:
        """What stands of other writers' entries, by kind and without their calls."""
        found = defaultdict(list)
        for record in filter(self._is_by_another, self._outline):
            found[record.kind].append(record)
        return found

    @cached_property
    def others_spawns(self) -> dict[str, Record]:
        return {each.entry["child"]: each for each in self.others["task.spawned"]}

    @cached_property
    def others_returns(self) -> set[str]:
        """The calls whose end another writer has recorded."""
        returns = filter(self._is_by_another, self._log.returns_of(self._task))
        return {each.entry["call"] for each in returns if not each.needs_confirmation}

    @cached_property
    def others_statements(self) -> set[str]:
        """The fields that other writers' starts and descriptions have."""
        statements = (*self.others["task.started"], *self.others["task.described"])
        return {name for each in statements for name in each.entry}

    def is_backdated(self, entry: Fields) -> bool:
        """Whether it would stand before a step or a call that another writer has recorded."""
        if "order" not in entry and not entry.get("by_time"):
            return False
        return self._last_place is not None and ("order" not in entry or _place(entry) < self._last_place)

    def predates_work(self, entry: Fields) -> bool:
        """Whether it is dated before another's last call or acceptance, which a verdict would excuse."""
        return "time" in entry and entry["time"] < self._last_time

    def has_revision(self, revision: str) -> bool:
        return revision in self.added or revision in self._revisions

    def is_outdated(self, revision: str | None) -> bool:
        """Whether the task had a later revision than this one, or never had this one."""
        return revision is not None and revision != self._newest_revision and revision not in self.added

    @cached_property
    def has_ended(self) -> bool:
        states = [each.kind for each in self._outline if each.kind in ("task.revised", "task.ended")]
        return states[-1:] == ["task.ended"]

    @cached_property
    def is_handed_over(self) -> bool:
        """Whether another writer has handed it over, and has not ended it since."""
        handovers, ends = self.others["task.handed_over"], self.others["task.ended"]
        if not handovers:
            return False
        return not (self.has_ended and any(each.position > handovers[-1].position for each in ends))

    @cached_property
    def is_admitted(self) -> bool:
        """Whether the token has continued the task before, or a handover is still open. Each admits one."""
        tokens = {self._log.owner(self._task)}
        for record in self._log.latest_first(self._task):
            if record.kind in _TAKING_PART and record.channel in PROGRAMS and not record.needs_confirmation:
                if not self._is_by_another(record):
                    return True
                tokens.add(token_of(record.writer))
        return len(tokens) <= len(self.others["task.handed_over"])

    @cached_property
    def is_only_briefed(self) -> bool:
        work = (each for each in self._log.latest_first(self._task) if each.kind in _WORK)
        return not any(self._is_by_another(each) and not each.needs_confirmation for each in work)

    @cached_property
    def has_no_opening(self) -> bool:
        """Whether only work has arrived, as when a worker's queue overtakes its brief."""
        return not any(each.kind in ("task.started", "task.revised") for each in self._outline)

    @cached_property
    def _others_acts(self) -> list[Fields]:
        calls = (each for each in self._log.latest_first(self._task) if each.kind == "tool.called")
        counting = (each for each in calls if self._is_by_another(each) and not each.needs_confirmation)
        return [each.entry for each in chain(counting, *(self.others[kind] for kind in STEPS))]

    @cached_property
    def _last_place(self) -> tuple[bool, list[int]] | None:
        # Spans that join a task stand among its events by their time, not at its end.
        return max((_place(each) for each in self._others_acts if not each.get("by_time")), default=None)

    @cached_property
    def _last_time(self) -> str:
        acts = (each for each in self._others_acts if each["kind"] in ("tool.called", "result.accepted"))
        return str(max((each.get("time", "") for each in acts), default=""))

    @cached_property
    def _revisions(self) -> dict[str, Fields]:
        return {each.event_id: each.entry for each in reversed(self._outline) if each.kind == "task.revised"}

    @cached_property
    def _newest_revision(self) -> str | None:
        return max(self._revisions, key=lambda each: _place(self._revisions[each]), default=None)

    @cached_property
    def _outline(self) -> list[Record]:
        return standing(self._log.outline_from(self._task, 1))

    def _is_by_another(self, record: Record) -> bool:
        return token_of(record.writer) != self._token


def _place(entry: Fields) -> tuple[bool, list[int]]:
    """Where an entry stands in its task. Those without an order come last."""
    return "order" not in entry, entry.get("order", [])
