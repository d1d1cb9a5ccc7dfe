"""Acknowledges findings. That is an event too, so the log says who did it and why."""

from collections.abc import Sequence

from ledger.audit.model import Audit, Finding
from ledger.errors import InvalidEvent, NotFound
from ledger.events import FindingAcknowledged
from ledger.events.parsing import validating
from ledger.store import Log


def choose(audit: Audit, names: Sequence[str], rules: Sequence[str]) -> list[Finding]:
    """The open findings that match these ids and rules. An empty list matches all."""
    if unknown := set(rules) - {outcome.rule for outcome in audit.rules}:
        raise NotFound(f"there is no rule {min(unknown)!r}, or the policy switches it off")
    named = {_find(audit, name) for name in names}
    chosen = (
        each
        for each in audit.findings
        if (not names or each.finding in named) and (not rules or each.rule in rules)
    )
    return list(chosen)


def _find(audit: Audit, name: str) -> str:
    matches = {
        each.finding
        for each in (*audit.findings, *audit.acknowledged)
        if name and each.finding.startswith(name)
    }
    if not matches:
        raise NotFound(f"no finding's id begins with {name!r}. `ledger audit` lists them.")
    if len(matches) > 1:
        raise NotFound(f"{name!r} matches {len(matches)} findings. Give more of the id.")
    return matches.pop()


def acknowledge(log: Log, findings: Sequence[Finding], *, reason: str, person: str | None) -> None:
    if not reason.strip():
        raise InvalidEvent("reason: is empty; say why these findings need no action")
    with validating():
        events = [
            FindingAcknowledged(
                task=each.task, finding=each.finding, rule=each.rule, reason=reason, person=person
            )
            for each in {each.finding: each for each in findings}.values()
        ]
    if events:
        log.append(events, writer="recorder")
