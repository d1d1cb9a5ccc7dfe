"""Groups a report's findings: open ones by cause, and acknowledged ones by person and reason."""

from collections import defaultdict
from dataclasses import dataclass

from ledger.audit.model import Audit, Finding
from ledger.chain.queries import query
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import SEVERITIES


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """An excerpt of one revision that a finding's task, or a task above it, was given."""

    task: str
    agent: str | None
    revision: int | None
    said_later: bool
    """Whether it came after the answer was asked for. If not, it is what it was produced under."""
    position: int | None
    author: str | None
    state: str
    excerpt: str | None
    characters_cut: int


@dataclass(frozen=True)
class Chain:
    """The instructions behind a finding, from the top task down."""

    about: int | None
    """The entry that was made under these instructions. None for those that the task began with."""
    instructions: tuple[Instruction, ...]


@dataclass(frozen=True)
class Cause:
    """The findings that share a root cause, with their instructions."""

    findings: list[Finding]
    chains: list[Chain]


@dataclass(frozen=True)
class Chapter:
    """The causes whose most severe finding comes from the same rule."""

    rules: list[str]
    """The rule of each cause's most severe finding, then the others that come with it."""
    causes: list[Cause]


@dataclass(frozen=True)
class Acknowledgement:
    """The findings that one person closed with one reason."""

    by: str | None
    because: str | None
    findings: list[Finding]


def chapters(warehouse: Warehouse, audit: Audit) -> list[Chapter]:
    """Group the open findings, most severe first, so that a shortened report drops the mildest."""
    chains = _chains_by_finding(warehouse)
    by_rule = defaultdict(list)
    for group in sorted(audit.by_cause(), key=_severity_ranks, reverse=True):
        by_rule[group[0].rule].append(
            Cause(group, list(dict.fromkeys(chains[each.finding] for each in group)))
        )
    return [
        Chapter(list(dict.fromkeys(each.rule for cause in causes for each in cause.findings)), causes)
        for causes in by_rule.values()
    ]


def acknowledgements(audit: Audit) -> list[Acknowledgement]:
    groups = defaultdict(list)
    for finding in audit.acknowledged:
        groups[finding.acknowledged_by, finding.acknowledged_because].append(finding)
    return [Acknowledgement(by, because, findings) for (by, because), findings in groups.items()]


def _severity_ranks(findings: list[Finding]) -> list[int]:
    return [SEVERITIES.index(finding.severity) for finding in findings]


def _chains_by_finding(warehouse: Warehouse) -> dict[str, Chain]:
    found: defaultdict[tuple[str, int | None], list[Instruction]] = defaultdict(list)
    for row in warehouse.rows(query("report/chains")):
        subject = row.pop("finding"), row.pop("about")
        found[subject].append(Instruction(**row))
    return {finding: Chain(about, tuple(instructions)) for (finding, about), instructions in found.items()}
