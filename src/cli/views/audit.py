"""The output of `ledger audit`: findings by cause, what to do, and what could not be checked."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ledger.audit.model import Audit, Finding
from ledger.render.text import counted, short_id

from ..terminal import COLUMN_GAP, Page, column_width, complain, local_time

if TYPE_CHECKING:
    from ledger.incidents.gate import AuditedCommit

_STYLES = {"high": "bold red", "medium": "bold yellow", "low": "cyan", "info": "dim"}
_MARGIN = 8
_GROUPS_SHOWN = 40
_ENTRIES_SHOWN = 8
_COMMITS_SHOWN = 20


def show_audit(audit: Audit, commits: Sequence["AuditedCommit"] = (), *, full: bool) -> None:
    with Page(full=full) as page:
        _commits(page, commits)
        groups = audit.by_cause()
        shown = groups if full else groups[:_GROUPS_SHOWN]
        for group in shown:
            _group(page, group)
        if hidden := sum(map(len, groups[len(shown) :])):
            page.blank()
            page.line(f"Not shown: {counted(hidden, 'more finding')}. Use --full, or a filter.")
        _advice(page, audit)
        _unchecked(page, audit)
        page.blank()
        page.row("", _totals(audit), indent=0, style="bold")
        if past := len(audit.past_acknowledgements):
            page.row("", f"Acknowledged earlier and no longer found: {past:,}.", indent=0)
        if audit.acknowledged or past:
            page.line("Who acknowledged what: ", ("ledger acknowledge --history", "cyan"))
        _next_steps(page, audit.findings)


def _next_steps(page: Page, findings: Sequence[Finding]) -> None:
    """A late answer needs a verdict. Acknowledging its finding would leave it waiting for one."""
    if late := next((each for each in findings if each.rule == "late-result"), None):
        command = f'ledger reconcile "#{late.entries[0]}" VERDICT --reason "…"'
        page.line("To judge a late answer: ", (command, "cyan"))
    if other := next((each for each in findings if each.rule != "late-result"), None):
        page.line("To close a finding: ", (f'ledger acknowledge {other.finding} --reason "…"', "cyan"))


def _commits(page: Page, commits: Sequence["AuditedCommit"]) -> None:
    for each in page.some(commits, _COMMITS_SHOWN, "commits"):
        page.row(each.commit[:8], page.brief(each.subject), indent=0, label_width=10)
        behind = "no recorded session is behind it"
        if each.sessions:
            behind = f"from {', '.join(map(short_id, each.sessions))}"
            if each.unexplained_files:
                behind += f"; {counted(len(each.unexplained_files), 'file')} with changes by no known agent"
        page.row("", behind, indent=10, style="dim")


def _group(page: Page, group: list[Finding]) -> None:
    page.blank()
    for finding in page.some(group, 6, "findings with this cause", indent=_MARGIN):
        label = finding.severity.upper() if finding is group[0] else finding.severity
        who = f"{finding.agent or 'task'} {short_id(finding.task)}"
        title = f"{finding.rule}: {who}, {local_time(finding.time)}"
        page.row(
            label, title, indent=0, label_width=_MARGIN, label_style=_STYLES[finding.severity], style="bold"
        )
        if finding.detail:
            page.row("", page.brief(finding.detail, 400), indent=_MARGIN)
        cited = finding.entries if page.full else finding.entries[:_ENTRIES_SHOWN]
        rest = len(finding.entries) - len(cited)
        entries = " ".join(f"#{position}" for position in cited) + f" and {rest:,} more" * bool(rest)
        cause = "" if finding is group[0] else ", same cause as above"
        page.row(
            "", f"finding {finding.finding}, entries {entries or 'none'}{cause}", indent=_MARGIN, style="dim"
        )


def _advice(page: Page, audit: Audit) -> None:
    outcomes = {outcome.rule: outcome for outcome in audit.rules}
    fired = [outcomes[rule] for rule in dict.fromkeys(finding.rule for finding in audit.findings)]
    if explained := [outcome for outcome in fired if outcome.meaning or outcome.advice]:
        page.heading("What to do")
    for outcome in explained:
        page.row("", outcome.rule, style="bold")
        for label, text in (("Means", outcome.meaning), ("Do", outcome.advice)):
            if text:
                page.row(label, text, indent=4, label_width=7)


def _unchecked(page: Page, audit: Audit) -> None:
    if unchecked := [outcome for outcome in audit.rules if outcome.not_checkable]:
        page.heading("Not checkable, because the log lacks the facts")
        width = column_width(outcome.rule for outcome in unchecked) + COLUMN_GAP
        for outcome in unchecked:
            cases = counted(outcome.not_checkable + outcome.checked, "case")
            page.row(outcome.rule, f"{outcome.not_checkable:,} of {cases}", label_width=width, label_style="")
    if audit.switched_off:
        page.heading("Switched off by the policy")
        page.row("", ", ".join(audit.switched_off))


def _totals(audit: Audit) -> str:
    if audit.is_empty():
        return "Nothing was audited: there is no task in this scope. See `ledger status`."
    severities = Counter(finding.severity for finding in audit.findings)
    found = "No open findings"
    if severities:
        shares = ", ".join(f"{number:,} {severity}" for severity, number in severities.items())
        found = f"{counted(len(audit.findings), 'finding')} ({shares})"
    acknowledged = f"; {len(audit.acknowledged):,} acknowledged" * bool(audit.acknowledged)
    return f"{found} in {counted(audit.tasks, 'task')}, by {counted(len(audit.rules), 'rule')}{acknowledged}."


def warn_that_nothing_was_audited(*, fails: bool) -> None:
    complain("Error" if fails else "Warning", "no task is in this scope, so nothing was audited.")


def warn_of_unknown_kinds(audit: Audit) -> None:
    for kind, entries in audit.unknown_kinds.items():
        complain("Warning", f"skipped {entries:,} of the unknown kind {kind}. A later version may read it.")
