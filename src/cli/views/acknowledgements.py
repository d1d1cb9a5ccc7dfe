"""The output of `ledger acknowledge`."""

from collections import Counter
from collections.abc import Sequence

from ledger.audit.acknowledgements import AboutFinding
from ledger.audit.model import PastAcknowledgement
from ledger.readmodel.decisions import Decision, Outcome
from ledger.render.text import UNREADABLE, counted, short_id

from ..terminal import COLUMN_GAP, Page, column_width, local_time

_VERBS = {"acknowledged": "acknowledge", "corrected": "correct", "reopened": "reopen"}


def show_decided(findings: Sequence[AboutFinding], outcome: Outcome, *, dry_run: bool) -> None:
    with Page() as page:
        if not findings:
            state = "open" if outcome == "acknowledged" else "acknowledged"
            page.line(f"No {state} finding matches, so nothing was {outcome}.")
            if outcome == "acknowledged":
                page.line("To change an acknowledgement, add --correct or --reopen.")
            return
        verb = f"Would {_VERBS[outcome]}" if dry_run else outcome.capitalize()
        noun = "acknowledgement" if outcome == "corrected" else "finding"
        page.line(f"{verb} {counted(len(findings), noun)}:")
        for rule, number in Counter(finding.rule for finding in findings).items():
            page.line(f"  {number:,} {rule}")
        if outcome == "reopened" and (
            past := sum(isinstance(each, PastAcknowledgement) for each in findings)
        ):
            page.line(
                f"The rules no longer give {past:,} of them, so only the acknowledgement is taken back."
            )


def show_history(decisions: Sequence[Decision]) -> None:
    by_finding: dict[str, list[Decision]] = {}
    for decision in decisions:
        by_finding.setdefault(decision.finding, []).append(decision)
    width = column_width(f"#{each.position}" for each in decisions) + COLUMN_GAP if decisions else 0
    with Page(full=True) as page:
        if not decisions:
            page.line("No acknowledgement matches.")
        for finding, steps in by_finding.items():
            title = f"{steps[0].rule}: finding {finding}, task {short_id(steps[0].task)}"
            page.row("", title, indent=0, style="bold")
            for each in steps:
                who = f"{each.outcome} by {each.person or 'somebody unnamed'}, {local_time(each.time)}"
                page.row(f"#{each.position}", who + " (retracted)" * each.retracted, label_width=width)
                page.row("", UNREADABLE["erased"] if each.reason is None else each.reason, indent=2 + width)
