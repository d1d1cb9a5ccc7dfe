"""What the overview and the review queue show: the audit, the waiting results and the tasks."""

from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from ledger.audit.model import Audit
from ledger.audit.report.figures import Interval
from ledger.audit.report.summary import Summary, summarise
from ledger.audit.report.tallies import Tally, tally
from ledger.chain import duck
from ledger.chain.engine import Engine
from ledger.chain.queries import query
from ledger.chain.scope import Scope
from ledger.chain.summary import TaskSummary
from ledger.config.policy import Policy
from ledger.entry_fields import time_in
from ledger.readmodel.audits import audit
from ledger.readmodel.listing import tasks_in
from ledger.readmodel.model import ReadModel, read
from ledger.store import Log

_WAITING = "SELECT waiting.*, agent, runtime FROM waiting JOIN tasks USING (task) ORDER BY position"
_MOMENTS = """
    SELECT json_group_array(json_object('time', time, 'kind', kind)) FROM (
        SELECT time, kind FROM moments WHERE kind != ''
        UNION ALL SELECT min(time), '' FROM moments JOIN tasks USING (task)
        UNION ALL SELECT max(time), '' FROM moments JOIN tasks USING (task)
    )
"""
_AS_REPORTED_ENTRIES = """
    CREATE TABLE reported_entries AS
    SELECT make_timestamp(unnest.time) AS time, unnest.kind
    FROM unnest(from_json(?, '[{"time": "BIGINT", "kind": "VARCHAR"}]'))
"""


@dataclass(frozen=True, kw_only=True)
class WaitingResult:
    """A late result that waits for a verdict."""

    position: int
    task: str
    agent: str | None
    runtime: str | None
    time: datetime | None
    text: str | None
    delivered: bool | None
    change: str | None
    """What was said after it was asked for."""


@dataclass(frozen=True, kw_only=True)
class Dashboard:
    """The audit, the queue and the task list of the whole log at one moment."""

    made_at: datetime
    size: int
    audit: Audit
    summary: Summary
    rules: dict[str, Tally]
    waiting: list[WaitingResult]
    activity: list[Interval]
    tasks: list[TaskSummary]
    """The newest first."""


def dashboard(log: Log, engine: Engine) -> Dashboard:
    made_at, policy = datetime.now(UTC), Policy.load(log.home)
    with log.snapshot() as snapshot:
        size = snapshot.frontier().size
    found = audit(log, engine, Scope(), policy)
    tasks, waiting, moments = read(
        log, engine, lambda model: (tasks_in(model, Scope()), _waiting(model), model.column(_MOMENTS)[0])
    )
    return Dashboard(
        made_at=made_at,
        size=size,
        audit=found,
        summary=summarise(found, policy),
        rules=tally(found),
        waiting=waiting,
        activity=_activity(moments),
        tasks=tasks[::-1],
    )


def _waiting(model: ReadModel) -> list[WaitingResult]:
    rows = model.rows(_WAITING)
    with model.log.snapshot() as log:
        records = log.at_each(row[name] for row in rows for name in ("position", "change"))
    return [
        WaitingResult(
            **{name: row[name] for name in ("position", "task", "agent", "runtime")},
            time=time_in(records[row["position"]].entry),
            text=records[row["position"]].answer,
            delivered=None if row["delivered"] is None else bool(row["delivered"]),
            change=records[row["change"]].instructions,
        )
        for row in rows
    ]


def _activity(moments: str) -> list[Interval]:
    with closing(duck.connect(threads=1)) as connection:
        connection.execute(_AS_REPORTED_ENTRIES, [moments])
        return [Interval(**row) for row in duck.rows(connection, query("report/activity"))]
