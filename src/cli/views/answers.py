"""The output for one answer: whether it is late and why, its text, and its chain of instructions."""

from ledger.chain.model import Answer, Link, Revision
from ledger.render import phrases

from ..terminal import Page
from . import words

_MARGIN = 6


def explain_late(page: Page, answer: Answer, *, can_judge: bool) -> None:
    """Print what changed between an answer's instructions and its delivery."""
    page.blank()
    label, style = (
        ("LATE", "bold red" if answer.needs_verdict else "bold") if answer.late else ("LATE?", "bold yellow")
    )
    page.row(
        label,
        _answer_text(page, answer),
        answer.position,
        indent=0,
        label_width=_MARGIN,
        style="bold",
        label_style=style,
    )
    causes = [link for link in reversed(answer.chain) if link.late is answer.late]
    for link in page.some(causes, 4, "tasks in the chain", indent=_MARGIN):
        page.row("", phrases.why_late(answer, link), answer.delivered_position, indent=_MARGIN)
        if link.revision:
            _revisions_between(page, link)
    page.blank()
    if given := answer.reconciliation or answer.disregarded_verdict:
        page.row("", f"Verdict: {verdict(page, answer)}", given.position, indent=_MARGIN)
    elif answer.late and not answer.needs_verdict:
        page.row("", phrases.why_no_verdict(answer), indent=_MARGIN)
    if can_judge and (answer.needs_verdict or not (answer.late or answer.reconciliation)):
        page.row("", "Give it a verdict (applicable, needs-revision or superseded):", indent=_MARGIN)
        page.line(" " * _MARGIN, (f'ledger reconcile "#{answer.position}" VERDICT --reason "…"', "cyan"))


def _revisions_between(page: Page, link: Link) -> None:
    def numbered(number: int | None, said: Link | Revision) -> None:
        text = words.instructions(page, said.instructions, said.instructions_state)
        label = f", labelled {page.quote(said.label)}" if said.label else ""
        mark = " (WITHDRAWN)" * bool(said.withdrawn)
        page.row(str(number), text + label + mark, said.position, indent=_MARGIN + 2, label_width=3)

    page.blank()
    page.row("", "Asked under", indent=_MARGIN, style="dim")
    numbered(link.revision, link)
    if link.since:
        page.row("", phrases.who_said(link), indent=_MARGIN, style="dim")
    for each in page.some(link.since, 8, "revisions", indent=_MARGIN + 2):
        numbered(each.number, each)


def show_answer(page: Page, answer: Answer) -> None:
    page.heading("Result", answer.position)
    page.row("Answer", _answer_text(page, answer))
    for label, text in phrases.envelope_rows(answer.envelope) if answer.envelope else ():
        page.row(label, page.brief(text))
    page.row("State", phrases.state(answer), answer.delivered_position)
    label = "Chain"
    for link in page.some(answer.chain, 10, "tasks", indent=14):
        newer = f" (in force: {link.in_force or 'unknown'})" if link.late is not False else ""
        text = words.instructions(page, link.instructions, link.instructions_state)
        text += " (WITHDRAWN)" * bool(link.withdrawn)
        page.row(
            label, f"{phrases.name(link)}, {phrases.revision(link.revision)}{newer}: {text}", link.position
        )
        label = "  under"
    page.row(
        "Verdict", verdict(page, answer), answer.reconciliation.position if answer.reconciliation else None
    )
    if answer.accepted_position is not None:
        page.row("Accepted", "yes", answer.accepted_position)


def show_reconciled(answer: Answer) -> None:
    with Page() as page:
        page.row("Result", _answer_text(page, answer), answer.position, indent=0, label_width=9)
        position = answer.reconciliation.position if answer.reconciliation else None
        page.row("Verdict", verdict(page, answer), position, indent=0, label_width=9)


def verdict(page: Page, answer: Answer) -> str:
    if answer.reconciliation:
        return phrases.verdict(answer.reconciliation, page.quote)
    return (
        phrases.disregarded(answer.disregarded_verdict, page.quote) if answer.disregarded_verdict else "none"
    )


def _answer_text(page: Page, answer: Answer) -> str:
    return words.instructions(page, answer.text, "erased" if answer.erased else "not_captured")
