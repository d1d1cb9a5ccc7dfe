"""Searches and filters the overview's list of tasks."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ledger.analytics.search import Hit, search
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.chain.summary import TaskSummary
from ledger.readmodel.listing import list_tasks
from ledger.readmodel.search_texts import as_phrase
from ledger.server.pages.dashboard import Dashboard
from ledger.store import Log

_Day = Annotated[date | None, BeforeValidator(lambda typed: typed or None)]


class Filters(BaseModel):
    """The fields of the filter form. A browser also sends those that were left empty."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    q: str = ""
    runtime: str = ""
    show: Literal["", "top", "late", "waiting", "findings", "failed"] = ""
    since: _Day = None
    until: _Day = None
    """This day is included."""
    page: Annotated[int, Field(ge=1)] = 1

    @property
    def are_set(self) -> bool:
        return any((self.q, self.runtime, self.show, self.since, self.until))

    @property
    def period_is_empty(self) -> bool:
        return bool(self.since and self.until and self.since > self.until)


@dataclass(frozen=True)
class Row:
    """One row of the task list."""

    task: TaskSummary
    findings: int
    hit: Hit | None
    """The newest passage that has the text searched for."""


def task_rows(
    log: Log, engine: Engine, dashboard: Dashboard, tasks: list[TaskSummary], filters: Filters
) -> list[Row]:
    if filters.period_is_empty:
        return []
    tasks, hits = _search(log, engine, tasks, filters)
    findings = Counter(finding.task for finding in dashboard.audit.findings)
    rows = (Row(task, findings[task.task], hits.get(task.task)) for task in tasks)
    return [row for row in rows if _passes(row, filters)]


def _search(
    log: Log, engine: Engine, tasks: list[TaskSummary], filters: Filters
) -> tuple[list[TaskSummary], dict[str, Hit]]:
    """The tasks that were at work in the period, and the passages with the text."""
    if not (filters.q or filters.since or filters.until):
        return tasks, {}
    period = Scope(since=_moment(filters.since, time.min), until=_moment(filters.until, time.max))
    active = {task.task for task in list_tasks(log, engine, period)}
    hits = search(log, engine, period, filters.q, one_per_task=True).hits if as_phrase(filters.q) else []
    return [task for task in tasks if task.task in active], {hit.task: hit for hit in hits}


def _moment(day: date | None, clock: time) -> datetime | None:
    return datetime.combine(day, clock, UTC) if day else None


def _passes(row: Row, filters: Filters) -> bool:
    task = row.task
    names = (task.task, task.source_id, task.agent, task.role, task.project, task.person)
    is_named = any(filters.q.casefold() in name.casefold() for name in names if name)
    is_shown = {
        "": True,
        "top": task.parent is None,
        "late": task.late_results > 0,
        "waiting": task.unreconciled > 0,
        "findings": row.findings > 0,
        "failed": task.status == "failed",
    }[filters.show]
    return is_shown and filters.runtime in ("", task.runtime) and (is_named or row.hit is not None)
