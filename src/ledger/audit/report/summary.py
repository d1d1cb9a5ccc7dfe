"""What a report says in sentences, the same in every format. None of it is recorded text."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from ledger.audit.model import Audit, is_alarm
from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.render.text import counted, utc

LIMITS = (
    "The log knows only what was reported to it. An agent that did not report does not appear here.",
    "The log observes and enforces nothing. What a shell command did is unknown unless its source says.",
    "Names and times are as their sources gave them. The ledger has not authenticated them.",
    "Recorded text may hold personal data, and secrets of a shape that redaction does not know.",
)
ROOT_CAVEAT = (
    "The root proves something only against a copy kept elsewhere, away from whoever can write the log. "
    "A signed checkpoint is such a copy. This report is signed only as part of an evidence pack. "
    "The root is the one that the log states for all its entries, in scope or not."
)
FRAMEWORK_CAVEAT = (
    "Evidence relevant to each clause, by an engineering reading of December 2026. "
    "It is not legal advice, and does not say that any requirement is met."
)


@dataclass(frozen=True)
class Summary:
    """A report's headline and its caveats."""

    headline: str
    qualifications: list[str]
    """What must be known before the headline is relied on."""


def summarise(audit: Audit, policy: Policy) -> Summary:
    if audit.is_empty():
        return Summary(
            "Nothing was audited: there is no task in this scope.",
            ["An empty scope is not a clean record. Agents may have run without reporting to this log."],
        )
    return Summary(headline(audit), _qualifications(audit, policy))


def period_in_words(scope: Scope) -> str:
    """A period of whole days is named by its first and last day, and any other by its times."""
    since, until = (moment and moment.astimezone(UTC) for moment in (scope.since, scope.until))
    if not (since or until):
        return "All time"
    if any(moment and not _is_midnight(moment) for moment in (since, until)):
        ends = [f"{word} {utc(moment)}" for word, moment in (("from", since), ("until", until)) if moment]
        return f"{' '.join(ends).capitalize()} UTC"
    first, last = since and since.date(), until and (until - timedelta(days=1)).date()
    if first == last:
        return f"{first}, the whole day in UTC"
    days = f"{first} through {last}" if first and last else f"From {first}" if first else f"Through {last}"
    return f"{days}, whole days in UTC"


def _is_midnight(moment: datetime) -> bool:
    """Not the very first, which has no day before it."""
    return moment.time() == time.min and moment.toordinal() > 1


def policy_changes(policy: Policy) -> list[str]:
    """Each departure from the defaults that can change what is found, or how grave it looks."""
    changed = policy.limits.model_dump(exclude_defaults=True)
    changes = [f"limit {name}: {json.dumps(value)}" for name, value in changed.items()]
    if policy.continuations is not None:
        changes.append(f"messages that change nothing: {json.dumps(policy.continuations)}")
    if policy.require_human_verdict:
        changes.append("verdicts: only a person's count")
    for name, rule in policy.rules.items():
        if not rule.enabled:
            changes.append(f"rule {name}: switched off")
        if rule.enabled and rule.severity:
            changes.append(f"rule {name}: severity {rule.severity}")
        if rule.enabled and (rule.sql or rule.file):
            changes.append(f"rule {name}: defined by the policy's own SQL")
    return changes


def headline(audit: Audit) -> str:
    if not any(rule.checked for rule in audit.rules):
        return "No rule could check anything in this scope."
    severities = Counter(finding.severity for finding in filter(is_alarm, audit.findings))
    if not severities:
        return "No open findings in what could be checked."
    severity, most_severe = next(iter(severities.items()))
    found = counted(severities.total(), "open finding")
    share = "" if most_severe == severities.total() else f"{most_severe:,} of them "
    return f"{found}, {share}of {severity} severity."


def _qualifications(audit: Audit, policy: Policy) -> list[str]:
    checked = sum(rule.checked for rule in audit.rules)
    unchecked = sum(rule.not_checkable for rule in audit.rules)
    sentences = [f"{counted(len(audit.rules), 'rule')} made {counted(checked, 'check')}."]
    if unchecked:
        sentences.append(f"{unchecked:,} more could not be made, because the log lacks the facts.")
    if information := sum(finding.severity == "info" for finding in audit.findings):
        sentences.append(f"Not counted above: {counted(information, 'finding')} for information only.")
    if audit.acknowledged:
        sentences.append(f"Acknowledgements closed {counted(len(audit.acknowledged), 'finding')}.")
    if audit.switched_off:
        sentences.append(f"The policy switched off {counted(len(audit.switched_off), 'rule')}.")
    elif policy_changes(policy):
        sentences.append("The policy departs from the defaults.")
    if skipped := sum(audit.unknown_kinds.values()):
        sentences.append(f"No rule read {counted(skipped, 'event')} of a kind unknown to this version.")
    return [*sentences, "Only what was reported to the log is covered."]
