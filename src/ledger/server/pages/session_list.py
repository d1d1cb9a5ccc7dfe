"""Searches and filters the overview's list of sessions."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ledger.analytics.search import Hit, search
from ledger.audit.model import Audit, Finding, is_alarm
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.config.policy import Severity
from ledger.readmodel.listing import list_tasks
from ledger.readmodel.model import read
from ledger.readmodel.search_texts import as_phrase
from ledger.readmodel.sessions import SessionSummary
from ledger.server.pages.waiting import doubtful_tasks
from ledger.store import Log

_Day = Annotated[date | None, BeforeValidator(lambda typed: typed or None)]


class Filters(BaseModel):
    """The fields of the filter form. A browser also sends those that were left empty."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    q: str = ""
    runtime: str = ""
    project: str = ""
    show: Literal["", "attention", "waiting", "late", "maybe", "findings", "failed"] = ""
    since: _Day = None
    until: _Day = None
    """This day is included."""
    page: Annotated[int, Field(ge=1)] = 1

    @property
    def are_set(self) -> bool:
        return any((self.q, self.runtime, self.project, self.show, self.since, self.until))

    @property
    def period_is_empty(self) -> bool:
        return bool(self.since and self.until and self.since > self.until)

    def scope(self) -> Scope:
        return Scope(
            since=datetime.combine(self.since, time.min, UTC) if self.since else None,
            until=datetime.combine(self.until, time.max, UTC) if self.until else None,
            runtime=self.runtime or None,
            project=self.project or None,
        )


@dataclass(frozen=True)
class Row:
    """A session in the list, with what needs attention in any of its tasks."""

    session: SessionSummary
    findings: list[Finding]
    """The open ones that are more than information, the most severe first."""
    doubtful: int
    """How many of its answers may be late, and have no verdict."""
    hits: list[Hit]
    """For each task that has the text searched for, its newest passage."""

    @property
    def rules(self) -> Counter[tuple[Severity, str]]:
        return Counter((each.severity, each.rule) for each in self.findings)

    @property
    def counts(self) -> dict[str, int]:
        """How much it has for each choice of `Filters.show`."""
        tasks = self.session.tasks
        urgent = {
            "waiting": sum(task.unreconciled for task in tasks),
            "maybe": self.doubtful,
            "findings": len(self.findings),
            "failed": sum(task.status == "failed" for task in tasks),
        }
        return urgent | {"attention": sum(urgent.values()), "late": sum(task.late_results for task in tasks)}


def session_rows(
    log: Log, engine: Engine, sessions: list[SessionSummary], audit: Audit, filters: Filters
) -> list[Row]:
    """Each filter is met by any task of a session, so a text may be from another day than the period."""
    if filters.period_is_empty:
        return []
    if filters.scope() != Scope():
        in_scope = {task.task for task in list_tasks(log, engine, filters.scope())}
        sessions = [each for each in sessions if any(task.task in in_scope for task in each.tasks)]
    tops = {task.task: each.top.task for each in sessions for task in each.tasks}
    findings, hits = defaultdict(list), defaultdict(list)
    for finding in filter(is_alarm, audit.findings):
        findings[tops.get(finding.task)].append(finding)
    for hit in (
        search(log, engine, Scope(), filters.q, one_per_task=True).hits if as_phrase(filters.q) else ()
    ):
        hits[tops.get(hit.task)].append(hit)
    doubtful = Counter(map(tops.get, read(log, engine, doubtful_tasks).values()))
    rows = (Row(it, findings[it.top.task], doubtful[it.top.task], hits[it.top.task]) for it in sessions)
    return [
        row
        for row in rows
        if (not filters.show or row.counts[filters.show]) and (row.hits or _is_named(row.session, filters.q))
    ]


def _is_named(session: SessionSummary, text: str) -> bool:
    return any(
        text.casefold() in name.casefold()
        for it in session.tasks
        for name in (it.task, it.source_id, it.title, it.purpose, it.agent, it.role, it.project, it.person)
        if name
    )
