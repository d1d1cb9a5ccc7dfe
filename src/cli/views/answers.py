"""A result: whether it is late and why, what it says, and the chain that it was produced under."""

from collections.abc import Iterator

from ledger.analysis.model import Answer, Link, Revision
from ledger.events import Envelope

from ..terminal import Page, short_id
from . import words

_MARGIN = 6
_DELIVERY = {True: "delivered", False: "not delivered", None: "delivery unknown"}
_LATENESS = {True: "late", False: "not late", None: "unknown whether late"}


def explain_late(page: Page, answer: Answer, *, can_judge: bool) -> None:
    """Say in plain words what changed between the asking and the arrival."""
    page.blank()
    label, style = (
        ("LATE", "bold red" if answer.needs_verdict else "bold") if answer.late else ("LATE?", "bold yellow")
    )
    page.row(
        label,
        _said(page, answer),
        answer.position,
        indent=0,
        label_width=_MARGIN,
        style="bold",
        label_style=style,
    )
    causes = [link for link in reversed(answer.chain) if link.late is answer.late]
    for link in words.some(page, causes, 4, "tasks in the chain", indent=_MARGIN):
        page.row("", _sentence(answer, link), answer.delivered_position, indent=_MARGIN)
        if link.revision:
            _revisions_between(page, link)
    page.blank()
    if answer.reconciliation:
        page.row("", f"Verdict: {verdict(page, answer)}", answer.reconciliation.position, indent=_MARGIN)
    elif answer.late and not answer.needs_verdict:
        page.row("", "Nothing said in between changes the work, so it needs no verdict.", indent=_MARGIN)
    if can_judge and (answer.needs_verdict or not (answer.late or answer.reconciliation)):
        page.row("", "Give it a verdict (applicable, needs-revision or superseded):", indent=_MARGIN)
        page.line(" " * _MARGIN, (f'ledger reconcile "#{answer.position}" VERDICT --reason "…"', "cyan"))


def _sentence(answer: Answer, link: Link) -> str:
    whose = "its own" if link is answer.chain[0] else f"{_name(link)}'s"
    asked = (
        f"This answer of {_name(answer.chain[0])} {'is' if answer.late else 'may be'} late:"
        f" it was asked under {words.revision(link.revision)} of {whose} instructions"
    )
    if answer.delivered is False:
        return f"{asked} and has not been delivered. In force now is {words.revision(link.in_force)}."
    if answer.delivered is None:
        changed = ", which changed before it was returned" if answer.late else ""
        return f"{asked}{changed}. The source cannot say whether or when it was delivered."
    inferred = " That order is inferred from the sources' clocks." if link.late_basis == "inferred" else ""
    return f"{asked} and delivered under {words.revision(link.in_force)}.{inferred}"


def _revisions_between(page: Page, link: Link) -> None:
    def numbered(number: int | None, said: Link | Revision) -> None:
        text = words.instructions(page, said.instructions, said.instructions_state)
        label = f", labelled {page.quote(said.label)}" if said.label else ""
        page.row(str(number), text + label, said.position, indent=_MARGIN + 2, label_width=3)

    page.blank()
    page.row("", "Asked under", indent=_MARGIN, style="dim")
    numbered(link.revision, link)
    authors = {each.author for each in link.since}
    who = "The human said" if authors == {"human"} else "Its parent said" if authors == {"agent"} else "Said"
    page.row("", f"{who} {'in between' if link.in_force else 'afterwards'}", indent=_MARGIN, style="dim")
    for each in words.some(page, link.since, 8, "revisions", indent=_MARGIN + 2):
        numbered(each.number, each)


def show_answer(page: Page, answer: Answer) -> None:
    page.heading("Result", answer.position)
    page.row("Answer", _said(page, answer))
    for label, text in _envelope(answer.envelope) if answer.envelope else ():
        page.row(label, page.brief(text))
    to_human = " to the human" if len(answer.chain) == 1 else ""
    completeness = {True: "complete", False: "PARTIAL", None: "completeness unknown"}[answer.complete]
    inferred = " (inferred from clocks)" if answer.late_basis == "inferred" else ""
    state = f"{completeness}, {_DELIVERY[answer.delivered]}{to_human}, {_LATENESS[answer.late]}{inferred}"
    page.row("State", state, answer.delivered_position)
    label = "Chain"
    for link in words.some(page, answer.chain, 10, "tasks", indent=14):
        newer = f" (in force: {link.in_force or 'unknown'})" if link.late is not False else ""
        text = words.instructions(page, link.instructions, link.instructions_state)
        page.row(label, f"{_name(link)}, {words.revision(link.revision)}{newer}: {text}", link.position)
        label = "  under"
    page.row(
        "Verdict", verdict(page, answer), answer.reconciliation.position if answer.reconciliation else None
    )
    if answer.accepted_position is not None:
        page.row("Accepted", "yes", answer.accepted_position)


def show_reconciled(answer: Answer) -> None:
    with Page() as page:
        page.row("Result", _said(page, answer), answer.position, indent=0, label_width=9)
        position = answer.reconciliation.position if answer.reconciliation else None
        page.row("Verdict", verdict(page, answer), position, indent=0, label_width=9)


def verdict(page: Page, answer: Answer) -> str:
    given = answer.reconciliation
    if given is None:
        return "none"
    who = given.person or {"agent": "the agent", "human": "a person", None: "somebody"}[given.author]
    reason = f": {page.quote(given.reason)}" if given.reason else ""
    outdated = " It does not cover the later revisions." * given.outdated
    against = words.revision(given.revision)
    return f"{given.verdict.replace('_', ' ')}, by {who} against {against}{reason}{outdated}"


def _envelope(envelope: Envelope) -> Iterator[tuple[str, str]]:
    yield from (("Finding", finding) for finding in envelope.findings)
    for cited in envelope.evidence:
        yield "Evidence", ", ".join(filter(None, (cited.name, cited.locator, cited.uri, cited.digest)))
    yield from (("Checked", check) for check in envelope.checks)
    yield from (("Open", question) for question in envelope.open_questions)
    if envelope.artifact_revision:
        yield "Artifact", envelope.artifact_revision
    if envelope.revision is not None:
        yield "Reports", f"revision {envelope.revision}"


def _said(page: Page, answer: Answer) -> str:
    return words.instructions(page, answer.text, "erased" if answer.erased else "not_captured")


def _name(link: Link) -> str:
    return link.agent or f"task {short_id(link.task)}"
