"""Counts each rule's checks and findings for a report."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from ledger.audit.model import Audit
from ledger.config.policy import SEVERITIES, Severity


@dataclass(frozen=True)
class Tally:
    """One rule's counts. They are None if it did not run, so that it cannot look like a clean result."""

    rule: str
    state: Literal["ran", "switched_off", "absent"]
    severity: Severity | None = None
    meaning: str | None = None
    advice: str | None = None
    checked: int | None = None
    not_checkable: int | None = None
    open: int | None = None
    acknowledged: int | None = None


def tally(audit: Audit) -> dict[str, Tally]:
    """The tally of each rule: the most severe first, then the one with the most open findings."""
    still_open = Counter(finding.rule for finding in audit.findings)
    acknowledged = Counter(finding.rule for finding in audit.acknowledged)
    ranked = sorted(audit.rules, key=lambda each: (-SEVERITIES.index(each.severity), -still_open[each.rule]))
    ran = {
        each.rule: Tally(
            **vars(each), state="ran", open=still_open[each.rule], acknowledged=acknowledged[each.rule]
        )
        for each in ranked
    }
    return ran | {rule: Tally(rule, "switched_off") for rule in audit.switched_off}
