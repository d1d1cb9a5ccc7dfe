"""What the overview and the review queue show: the audit and the waiting results."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ledger.audit.model import Audit
from ledger.audit.report.summary import Summary, summarise
from ledger.audit.report.tallies import Tally, tally
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.readmodel.audits import audit
from ledger.readmodel.model import read
from ledger.server.pages.waiting import WaitingResult, waiting_results
from ledger.store import Log


@dataclass(frozen=True, kw_only=True)
class Dashboard:
    """The audit and the queue of the whole log at one moment."""

    made_at: datetime
    size: int
    audit: Audit
    summary: Summary
    rules: dict[str, Tally]
    waiting: list[WaitingResult]


def dashboard(log: Log, engine: Engine) -> Dashboard:
    made_at, policy = datetime.now(UTC), Policy.load(log.home)
    with log.snapshot() as snapshot:
        size = snapshot.frontier().size
    found = audit(log, engine, Scope(), policy)
    waiting = read(log, engine, waiting_results)
    return Dashboard(
        made_at=made_at,
        size=size,
        audit=found,
        summary=summarise(found, policy),
        rules=tally(found),
        waiting=waiting,
    )
