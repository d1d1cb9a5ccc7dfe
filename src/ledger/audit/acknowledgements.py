"""Acknowledges findings and reopens them. Each is an event too, so the log says who did it and why."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Protocol, TypeVar

from ledger.audit.model import Audit, Finding, PastAcknowledgement
from ledger.chain.names import bare
from ledger.errors import InvalidEvent, NotFound
from ledger.events import Event, FindingAcknowledged, FindingReopened
from ledger.events.parsing import validating
from ledger.store import Log


class AboutFinding(Protocol):
    """A finding, or a decision on one."""

    @property
    def finding(self) -> str: ...
    @property
    def rule(self) -> str: ...
    @property
    def task(self) -> str: ...


T = TypeVar("T", bound=AboutFinding)


def choose(audit: Audit, names: Sequence[str], rules: Sequence[str]) -> list[Finding]:
    """The open findings that match these ids and rules. An empty list matches all."""
    return matching(audit, audit.findings, names, rules)


def choose_acknowledged(
    audit: Audit, names: Sequence[str], rules: Sequence[str]
) -> list[Finding | PastAcknowledgement]:
    """Like `choose`, among the acknowledged. A finding that the rules no longer give must be named."""
    past = audit.past_acknowledgements if names else []
    return matching(audit, [*audit.acknowledged, *past], names, rules)


def matching(audit: Audit, candidates: Sequence[T], names: Sequence[str], rules: Sequence[str]) -> list[T]:
    """The candidates with these ids and rules. An id that neither they nor the audit have is an error."""
    rules = [_find_rule(audit, name) for name in rules]
    known: list[AboutFinding] = [*candidates, *audit.findings, *audit.acknowledged]
    known += audit.past_acknowledgements
    named = {_find(known, name) for name in names}
    return [
        each
        for each in candidates
        if (not names or each.finding in named) and (not rules or each.rule in rules)
    ]


def _find_rule(audit: Audit, name: str) -> str:
    known = [outcome.rule for outcome in audit.rules]
    by_spelling = {rule.lower().replace("_", "-"): rule for rule in known}
    spelling = "-".join(name.lower().replace("_", " ").split())
    if name in known or spelling in by_spelling:
        return name if name in known else by_spelling[spelling]
    close = [by_spelling[each] for each in get_close_matches(spelling, by_spelling)]
    hint = f". Nearest: {', '.join(close)}" * bool(close)
    raise NotFound(f"there is no rule {name!r:.80}, or the policy switches it off{hint}")


def _find(known: Iterable[AboutFinding], name: str) -> str:
    start = bare(name).lower()
    matches = {each.finding for each in known if start and each.finding.startswith(start)}
    if not matches:
        raise NotFound(f"no finding's id begins with {name!r}. `ledger audit` lists them.")
    if len(matches) > 1:
        raise NotFound(f"{name!r} matches {len(matches)} findings. Give more of the id.")
    return matches.pop()


def acknowledge(
    log: Log, findings: Sequence[AboutFinding], *, reason: str, person: str | None, reopen: bool = False
) -> None:
    """Acknowledge all of the findings or none. For one that is acknowledged, that is a correction."""
    if not reason.strip():
        why = "need another look" if reopen else "need no action"
        raise InvalidEvent(f"reason: is empty; say why these findings {why}")
    with validating():
        events = [
            decision_event(each, reason=reason, person=person, reopen=reopen)
            for each in {each.finding: each for each in findings}.values()
        ]
    if events:
        log.append(events, writer="recorder")


def decision_event(about: AboutFinding, *, reason: str, person: str | None, reopen: bool) -> Event:
    kind = FindingReopened if reopen else FindingAcknowledged
    return kind(task=about.task, finding=about.finding, rule=about.rule, reason=reason, person=person)
