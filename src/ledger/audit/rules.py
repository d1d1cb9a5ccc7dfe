"""The rules of an audit: those in queries/findings/ and the user's own, as the policy sets them."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from ledger.chain.queries import queries_in
from ledger.config.policy import SEVERITIES, Policy, RuleSettings, Severity
from ledger.errors import InvalidSettings
from ledger.files import read_text

_HEADER_FIELD = re.compile(r"^-- (\w+): (.*(?:\n--  .*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Rule:
    """An audit rule: a query that returns the cases it checked, with a severity and advice."""

    name: str
    severity: Severity
    meaning: str
    advice: str
    sql: str


def header(sql: str) -> dict[str, str]:
    """The `-- name: text` comments of a file. A text goes on in comment lines that are indented."""
    return {name: " ".join(text.replace("\n--", " ").split()) for name, text in _HEADER_FIELD.findall(sql)}


def rules_of(policy: Policy) -> list[Rule]:
    built_in = queries_in("findings")
    settings = dict.fromkeys(built_in, RuleSettings()) | policy.rules
    # A rule that is switched off is still read, so that a misspelled name does not pass.
    rules = [_rule(name, each, built_in) for name, each in settings.items()]
    return [rule for rule in rules if settings[rule.name].enabled]


def _rule(name: str, settings: RuleSettings, built_in: dict[str, str]) -> Rule:
    if settings.sql and settings.file:
        raise InvalidSettings(f"the policy's rule {name} has both `sql` and `file`; give one")
    sql = settings.sql or (read_text(settings.file) if settings.file else built_in.get(name))
    if sql is None:
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, built_in, n=1))
        raise InvalidSettings(
            f"the policy names the unknown rule {name}.{hint} Your own needs `sql` or `file`."
        )
    stated = header(sql)
    severity = settings.severity or stated.get("severity", "medium").lower()
    if severity not in SEVERITIES:
        raise InvalidSettings(f"rule {name}: the severity {severity!r} is none of {', '.join(SEVERITIES)}")
    meaning, advice = (
        settings.meaning or stated.get("meaning", ""),
        settings.advice or stated.get("advice", ""),
    )
    return Rule(name, severity, meaning, advice, sql)
