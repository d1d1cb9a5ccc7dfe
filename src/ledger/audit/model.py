"""The dataclasses of an audit."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ledger.config.policy import SEVERITIES, Policy, Severity
from ledger.events.parsing import KINDS


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One breach of one rule."""

    finding: str
    rule: str
    severity: Severity
    task: str
    agent: str | None
    entries: list[int]
    cause: int | None
    """The position of the entry that caused it. Findings that share one belong together."""
    detail: str
    time: datetime | None
    acknowledged_position: int | None
    acknowledged_by: str | None
    acknowledged_because: str | None


@dataclass(frozen=True, kw_only=True)
class PastAcknowledgement:
    """The acknowledgement of a finding that the rules no longer give, as after a verdict or new evidence."""

    finding: str
    rule: str
    task: str
    agent: str | None
    acknowledged_position: int
    acknowledged_by: str | None
    acknowledged_because: str | None


@dataclass(frozen=True, kw_only=True)
class RuleOutcome:
    """A rule, and how many cases it could and could not check."""

    rule: str
    severity: Severity
    meaning: str
    advice: str
    checked: int
    not_checkable: int


@dataclass(frozen=True)
class Unchecked:
    """How many cases a rule could not decide, because the record does not say."""

    rule: str
    count: int


@dataclass(frozen=True)
class Audit:
    """What the rules found, and what they could not check."""

    findings: list[Finding]
    """The findings that are still open, the most severe first."""
    not_checkable: list[Unchecked]
    acknowledged: list[Finding]
    rules: list[RuleOutcome]
    switched_off: list[str]
    tasks: int
    """How many tasks were at work in the scope."""
    unknown_kinds: dict[str, int]
    """Entries that a later version wrote, and no rule looked at."""
    past_acknowledgements: list[PastAcknowledgement]

    def is_empty(self) -> bool:
        return not (self.tasks or self.findings or self.acknowledged)

    def by_cause(self) -> list[list[Finding]]:
        groups: dict[object, list[Finding]] = {}
        for finding in self.findings:
            groups.setdefault(finding.finding if finding.cause is None else finding.cause, []).append(finding)
        return list(groups.values())

    def fails_at(self, severity: Severity) -> bool:
        return any(SEVERITIES.index(each.severity) >= SEVERITIES.index(severity) for each in self.findings)


def is_alarm(finding: Finding) -> bool:
    """Whether a finding is open, and more than information."""
    return finding.severity != "info" and finding.acknowledged_position is None


def make_audit(
    found: Iterable[Finding],
    rules: list[RuleOutcome],
    policy: Policy,
    tasks: int,
    past: Iterable[PastAcknowledgement],
    kinds: dict[str, int],
) -> Audit:
    """Put an audit together. `kinds` counts the entries in scope by kind; known kinds may be left out."""
    found, rules = sorted(found, key=_rank), sorted(rules, key=lambda outcome: outcome.rule)
    return Audit(
        findings=[finding for finding in found if finding.acknowledged_position is None],
        not_checkable=[Unchecked(each.rule, each.not_checkable) for each in rules if each.not_checkable],
        acknowledged=[finding for finding in found if finding.acknowledged_position is not None],
        rules=rules,
        switched_off=[name for name, settings in policy.rules.items() if not settings.enabled],
        tasks=tasks,
        unknown_kinds={kind: entries for kind, entries in kinds.items() if kind not in KINDS},
        past_acknowledgements=sorted(past, key=lambda each: each.acknowledged_position),
    )


def _rank(finding: Finding) -> tuple[object, ...]:
    severity = SEVERITIES.index(finding.severity)
    return -severity, finding.time, finding.entries, finding.rule, finding.detail, finding.task
