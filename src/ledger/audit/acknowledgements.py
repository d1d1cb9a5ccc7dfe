"""Acknowledges findings. That is an event too, so the log says who did it and why."""

from collections.abc import Sequence
from difflib import get_close_matches

from ledger.audit.model import Audit, Finding
from ledger.chain.names import bare
from ledger.errors import InvalidEvent, NotFound
from ledger.events import FindingAcknowledged
from ledger.events.parsing import validating
from ledger.store import Log


def choose(audit: Audit, names: Sequence[str], rules: Sequence[str]) -> list[Finding]:
    """The open findings that match these ids and rules. An empty list matches all."""
    rules = [_find_rule(audit, name) for name in rules]
    named = {_find(audit, name) for name in names}
    chosen = (
        each
        for each in audit.findings
        if (not names or each.finding in named) and (not rules or each.rule in rules)
    )
    return list(chosen)


def _find_rule(audit: Audit, name: str) -> str:
    known = [outcome.rule for outcome in audit.rules]
    by_spelling = {rule.lower().replace("_", "-"): rule for rule in known}
    spelling = "-".join(name.lower().replace("_", " ").split())
    if name in known or spelling in by_spelling:
        return name if name in known else by_spelling[spelling]
    close = [by_spelling[each] for each in get_close_matches(spelling, by_spelling)]
    hint = f". Nearest: {', '.join(close)}" * bool(close)
    raise NotFound(f"there is no rule {name!r:.80}, or the policy switches it off{hint}")


def _find(audit: Audit, name: str) -> str:
    start = bare(name).lower()
    matches = {
        each.finding
        for each in (*audit.findings, *audit.acknowledged)
        if start and each.finding.startswith(start)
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
