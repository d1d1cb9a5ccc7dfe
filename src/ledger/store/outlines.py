"""An index in memory of the tasks that this process asks about, so that asking again costs only what is new.

It holds positions and ids. An erasure changes neither.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from ledger.store.entries import Record
from ledger.store.position import LogPosition
from ledger.store.snapshot import Snapshot

_MAX_TASKS = 1000
_SUBJECT_FIELDS = {"task.spawned": "child"} | dict.fromkeys(
    ("result.delivered", "result.reconciled", "result.accepted"), "result"
)
_PLAIN_KINDS = (
    *("task.started", "task.described", "task.revised", "task.handed_over", "task.ended"),
    "result.returned",
)


@dataclass
class Outline:
    """The positions of a task's entries other than its calls, by what they bear on."""

    entries: int = 0
    end: LogPosition = field(default_factory=LogPosition)
    """Where the log ended when this was last brought up to date."""
    general: list[int] = field(default_factory=list)
    """Those that may bear on any result in the task or below it."""
    about: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Those that concern only one child or one result, by its id."""
    results: dict[str, int] = field(default_factory=dict)
    """The task's own, by id."""
    starts: list[int] = field(default_factory=list)
    revisions: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each one's number in the order of arrival, and its position, by id."""
    is_plain: bool = True
    """Whether the entries stand as they arrived: none is retracted, reordered or known to be missing."""

    def add(self, record: Record) -> None:
        entry, kind, position = record.entry, record.kind, record.position
        subject = entry.get(_SUBJECT_FIELDS.get(kind, ""))
        is_special = "corrects" in entry or record.needs_confirmation
        if is_special or not (subject or kind == "result.returned"):
            self.general.append(position)
        elif subject:
            self.about[subject].append(position)
        if kind == "result.returned":
            self.results.setdefault(record.event_id, position)
        elif kind == "task.started":
            self.starts.append(position)
        elif kind == "task.revised":
            self.revisions[record.id] = len(self.revisions) + 1, position
        is_plain = kind in _PLAIN_KINDS or kind in _SUBJECT_FIELDS
        self.is_plain &= is_plain and "order" not in entry and not is_special


class Outlines:
    """The outlines of the tasks that were last asked about. Use it only within a snapshot of its log."""

    def __init__(self) -> None:
        self._known: dict[str, Outline] = {}

    def of(self, log: Snapshot, task: str) -> Outline:
        outline = self._known.pop(task, None)
        if not outline or not outline.end.is_in(log):
            outline = Outline()
        entries = log.last_number(task)
        if entries > outline.entries:
            for record in log.outline_from(task, outline.entries + 1):
                outline.add(record)
        outline.entries, outline.end, self._known[task] = entries, LogPosition.end_of(log), outline
        if len(self._known) > _MAX_TASKS:
            del self._known[next(iter(self._known))]
        return outline

    def excerpt(self, log: Snapshot, tasks: Collection[str], answering: Collection[str]) -> list[Record]:
        """The entries that the chains of the results of `answering` rest on.

        `tasks` are these and all above them. What they have on their other children is left out.
        """
        outlines = [self.of(log, task) for task in tasks]
        results = {id: at for task in answering for id, at in self.of(log, task).results.items()}
        positions = [*results.values(), *(position for outline in outlines for position in outline.general)]
        for subject in (*tasks, *results):
            positions += (position for outline in outlines for position in outline.about.get(subject, ()))
        return log.with_named_calls(log.at_each(positions).values())
