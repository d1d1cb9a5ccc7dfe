"""The output of `ledger impact` and `ledger withdraw`."""

from datetime import datetime

from ledger.incidents.impact import TITLES, Impact, ReachedCall, ReachedFile, ReachedResult, ReachedTask
from ledger.incidents.impact_commits import ReachedCommit, Relation
from ledger.render.phrases import in_project
from ledger.render.text import counted

from ..terminal import Page, clipped, local_time, one_line
from . import words
from .chains import Chains, who

_ROWS_SHOWN = 10


def show_impact(found: Impact, *, full: bool) -> None:
    with Page(full=full) as page:
        chains = Chains(page)
        page.heading("Instruction")
        chains.instruction("Said", found.instruction)
        if isinstance(found.until, datetime):
            page.row("Until", local_time(found.until), indent=4, label_width=10)
        elif found.until:
            chains.instruction("Until", found.until)
        projects = {task.project for task in found.tasks}
        project = projects.pop() if len(projects) == 1 else None
        if project:
            page.row("Project", project, indent=4, label_width=10)
        for relation, title in TITLES.items():
            done = found.done(relation)
            page.heading(f"{title}: {done.in_words()}")
            for noun, items in done._asdict().items():
                for number, item in enumerate(page.some(items, _ROWS_SHOWN, f"{noun}s", indent=12)):
                    text, position = _described(page, item, relation, project)
                    page.row(" " if number else f"{noun.capitalize()}s", text, position, label_width=10)
        page.blank()
        if unreadable := found.unreadable_calls():
            text = (
                f"Files and commits may be missing: the log lacks the text of {counted(unreadable, 'call')}."
            )
            page.row("", text, indent=0)
        if found.files and not found.repositories:
            page.row(
                "",
                "Run this in a clone, with git installed, to find the commits with these edits.",
                indent=0,
            )


def show_withdrawn(found: Impact, position: int, *, is_new: bool) -> None:
    said = found.instruction
    with Page() as page:
        page.heading(
            "Withdrawn" if is_new else "It was withdrawn already, so nothing was recorded.", position
        )
        Chains(page).instruction("Said", said)
        page.blank()
        for relation, title in TITLES.items():
            page.row("", f"{title}: {found.done(relation).in_words()}.", indent=0)
        page.blank()
        page.line(f"Next: ledger impact {said.position} lists it all.")
        page.line("      ledger audit has the work under it as findings of built-on-withdrawn.")


def _described(page: Page, item: object, relation: Relation, project: str | None) -> tuple[str, int | None]:
    """A row's text and position."""

    def fitted(text: str) -> str:
        return text if page.full else clipped(text, page.room(12))

    match item:
        case ReachedTask():
            revisions = item.revisions(relation)
            turns = f", turn{'s' * (len(revisions) > 1)} {words.spans(revisions)}" if revisions else ""
            about = f": {item.about}" if item.about and (item.parent or item.forked_from) else ""
            return fitted(
                f"{who(item.agent, item.task)}{turns}{' (continued)' * bool(item.forked_from)}{about}"
            ), None
        case ReachedResult():
            return fitted(f"{who(item.agent, item.task)}: {item.text or '(no text)'}"), item.position
        case ReachedFile():
            calls = item.calls(relation)
            notes = [counted(len(calls), "write")] * (len(calls) > 1) + ["inferred"] * (
                item.basis == "inferred"
            )
            return one_line(in_project(item.path, project)) + f" ({', '.join(notes)})" * bool(notes), calls[0]
        case ReachedCommit():
            calls = [*item.made_by, *item.writes]
            how = item.basis if calls else "possibly"
            return f"{item.commit[:8]} {page.quote(item.subject)} ({how})", (calls or item.possible)[0]
        case ReachedCall():
            tool = f"{item.tool} " * (item.effect != "execute")
            return fitted(
                "(failed) " * (item.outcome == "error") + tool + (item.subject or "(not in the log)")
            ), item.position
    raise TypeError(item)
