"""What the overview and the queue know of the whole log. It is worked out once for each state of the log."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache

from ledger.analysis.auditing import Audit, audit
from ledger.analysis.duck import query
from ledger.analysis.model import TaskSummary
from ledger.analysis.policy import Policy
from ledger.analysis.rules import Rule, rules_of
from ledger.analysis.warehouse import Warehouse
from ledger.exports.report.figures import Interval
from ledger.exports.report.summary import Summary, summarise
from ledger.exports.report.tallies import Tally, tally
from ledger.store import Log


@dataclass(frozen=True, kw_only=True)
class WaitingResult:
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
class Survey:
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
class _Grounds:
    """All that a survey depends on. An erasure appends, so no survey outlives the text that it quotes."""

    size: int
    root: bytes
    rules: tuple[Rule, ...]
    """A rule's file can change while the policy that names it does not."""
    policy: Policy = field(hash=False)


def survey(log: Log) -> Survey:
    policy = Policy.load(log.home)
    with log.snapshot() as snapshot:
        tree = snapshot.frontier()
    return _survey(log, _Grounds(tree.size, tree.root(), tuple(rules_of(policy)), policy))


@lru_cache(maxsize=1)
def _survey(log: Log, grounds: _Grounds) -> Survey:
    made_at = datetime.now(UTC)
    with Warehouse(log, policy=grounds.policy) as warehouse:
        found = audit(warehouse)
        warehouse.connection.execute(query("report/scope"))
        return Survey(
            made_at=made_at,
            size=grounds.size,
            audit=found,
            summary=summarise(found, grounds.policy),
            rules=tally(found),
            waiting=[WaitingResult(**row) for row in warehouse.rows(query("pages/waiting"))],
            activity=[Interval(**row) for row in warehouse.rows(query("report/activity"))],
            tasks=[TaskSummary(**row) for row in reversed(warehouse.rows(query("tasks"), {"late": False}))],
        )
