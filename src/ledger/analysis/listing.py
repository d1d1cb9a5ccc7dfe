"""Lists tasks."""

from dataclasses import asdict, dataclass
from datetime import datetime

from ledger.analysis.engine import Engine, query
from ledger.analysis.model import TaskSummary
from ledger.store import Log


@dataclass(frozen=True, kw_only=True)
class TaskFilter:
    """Each condition that is given must hold. queries/tasks.sql says what each means."""

    since: datetime | None = None
    until: datetime | None = None
    runtime: str | None = None
    agent: str | None = None
    project: str | None = None
    person: str | None = None
    late: bool = False


def list_tasks(log: Log, engine: Engine, wanted: TaskFilter) -> list[TaskSummary]:
    with log.snapshot() as snapshot:
        records = snapshot.outline()
    with engine.over(records) as views:
        return [TaskSummary(**row) for row in views.rows(query("tasks"), asdict(wanted))]
