"""Gathers everything that a report says. Its fields are the keys of the JSON."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

from ledger.audit.findings import audit
from ledger.audit.report.clauses import Framework, framework
from ledger.audit.report.figures import Figure, Interval, Source, measure
from ledger.audit.report.grouping import Acknowledgement, Chapter, acknowledgements, chapters
from ledger.audit.report.summary import (
    FRAMEWORK_CAVEAT,
    LIMITS,
    ROOT_CAVEAT,
    Summary,
    policy_changes,
    summarise,
)
from ledger.audit.report.tallies import Tally, tally
from ledger.chain.warehouse import Scope, Warehouse
from ledger.store.tokens import Token, devices


@dataclass(frozen=True)
class TreeHead:
    size: int
    """Above the figure `log_entries` if entries arrived while the report was being made."""
    root: str
    caveat: str = ROOT_CAVEAT


@dataclass(frozen=True, kw_only=True)
class Report:
    made_at: datetime
    version: str
    scope: Scope
    summary: Summary
    figures: dict[str, Figure]
    activity: list[Interval]
    sources: list[Source]
    devices: list[Token]
    """All that write through a server, as they stand now, whatever the scope."""
    rules: dict[str, Tally]
    policy_changes: list[str]
    chapters: list[Chapter]
    acknowledgements: list[Acknowledgement]
    frameworks: list[Framework]
    log: TreeHead
    limits: tuple[str, ...] = LIMITS
    framework_caveat: str = FRAMEWORK_CAVEAT


def gather(warehouse: Warehouse, frameworks: Iterable[str] = ()) -> Report:
    with warehouse.log.snapshot() as snapshot:
        tree = snapshot.frontier()
    found = audit(warehouse)
    tallies = tally(found)
    figures, sources, activity = measure(warehouse)
    return Report(
        made_at=datetime.now(UTC),
        version=version("delegation-ledger"),
        scope=warehouse.scope,
        summary=summarise(found, warehouse.policy),
        figures=figures,
        activity=activity,
        sources=sources,
        devices=devices(warehouse.log.home, warehouse.log.url),
        rules=tallies,
        policy_changes=policy_changes(warehouse.policy),
        chapters=chapters(warehouse, found),
        acknowledgements=acknowledgements(found),
        frameworks=[framework(name, figures, tallies) for name in dict.fromkeys(frameworks)],
        log=TreeHead(tree.size, tree.root().hex()),
    )
