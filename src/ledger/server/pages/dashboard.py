"""The audit of the whole log behind the overview and the review queue, and its cache."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from weakref import WeakKeyDictionary

from ledger.audit.findings import Audit, audit
from ledger.audit.report.figures import Interval
from ledger.audit.report.summary import Summary, summarise
from ledger.audit.report.tallies import Tally, tally
from ledger.audit.rules import Rule, rules_of
from ledger.chain.model import TaskSummary
from ledger.chain.queries import query
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import Policy
from ledger.store import Log, Snapshot
from ledger.store.position import LogPosition

_LARGE_LOG = 50_000
_REUSE_FACTOR = 10  # On a large log, an audit that took 3 s is reused until 30 s after it began.
# A reviewer must see their own decision, and no dashboard may outlive the text that it quotes.
_INVALIDATING_KINDS = ("result.reconciled", "finding.acknowledged", "content.erased")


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


@dataclass(frozen=True)
class _CachedDashboard:
    """A cached dashboard, with what decides whether it is still valid."""

    dashboard: Dashboard
    end: LogPosition
    policy_and_rules: tuple[Policy, list[Rule]]
    """A rule's file can change while the policy that names it does not."""
    expires_at: float

    def is_valid_for(self, log: Snapshot) -> bool:
        """Whether it can be reused: the log is unchanged, or it is recent and nothing urgent came since.

        On a large log that grows all the time, each request would otherwise wait for an audit.
        """
        if not self.end.is_in(log):
            return False
        if log.frontier().size == self.end.size:
            return True
        is_recent = time.monotonic() < self.expires_at
        return is_recent and not any(
            record.kind in _INVALIDATING_KINDS for record in log.records(self.end.size)
        )


_latest: WeakKeyDictionary[Log, _CachedDashboard] = WeakKeyDictionary()


def dashboard(log: Log) -> Dashboard:
    policy = Policy.load(log.home)
    policy_and_rules = policy, rules_of(policy)
    with log.snapshot() as snapshot:
        if (
            (cached := _latest.get(log))
            and cached.policy_and_rules == policy_and_rules
            and cached.is_valid_for(snapshot)
        ):
            return cached.dashboard
        end = LogPosition.at(snapshot, snapshot.frontier().size)
    began = time.monotonic()
    built = _dashboard(log, policy, end.size)
    took = time.monotonic() - began
    _latest[log] = _CachedDashboard(
        built, end, policy_and_rules, began + _REUSE_FACTOR * took if end.size >= _LARGE_LOG else 0
    )
    return built


def _dashboard(log: Log, policy: Policy, size: int) -> Dashboard:
    made_at = datetime.now(UTC)
    with Warehouse(log, policy=policy) as warehouse:
        found = audit(warehouse)
        warehouse.connection.execute(query("report/scope"))
        return Dashboard(
            made_at=made_at,
            size=size,
            audit=found,
            summary=summarise(found, policy),
            rules=tally(found),
            waiting=[WaitingResult(**row) for row in warehouse.rows(query("questions/review_queue"))],
            activity=[Interval(**row) for row in warehouse.rows(query("report/activity"))],
            tasks=[
                TaskSummary(**row)
                for row in reversed(warehouse.rows(query("questions/tasks"), {"late": False}))
            ],
        )
