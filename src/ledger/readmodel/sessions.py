"""Lists sessions: each top task with all below it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from ledger.chain.summary import TaskSummary
from ledger.entry_fields import from_microseconds
from ledger.readmodel.listing import COLUMNS, ORDER, summary_of
from ledger.readmodel.model import ReadModel

_TASKS = f"SELECT top, {COLUMNS} FROM tasks ORDER BY task != top, {ORDER}"
_SESSIONS = """
    SELECT top, max(active_at), total(revisions) FILTER (WHERE task = top) FROM tasks
    GROUP BY top ORDER BY max(active_at) DESC, top
"""


@dataclass(frozen=True)
class SessionSummary:
    """A top task, with those below it."""

    tasks: list[TaskSummary]
    """The top one, and then the others with the oldest first."""
    active_at: datetime | None
    """When any of them was last at work."""
    turns: int

    @property
    def top(self) -> TaskSummary:
        return self.tasks[0]


def sessions_in(model: ReadModel) -> list[SessionSummary]:
    """All sessions, the one that was last at work first."""
    model.refresh()
    members = defaultdict(list)
    for top, *columns in model.rows(_TASKS):
        members[top].append(summary_of(columns))
    return [
        SessionSummary(members[top], from_microseconds(active_at), int(turns))
        for top, active_at, turns in model.rows(_SESSIONS)
    ]
