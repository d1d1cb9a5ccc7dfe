"""The output of `ledger why`: the matched file or line, then each call with its edit and its instructions."""

from collections.abc import Iterator
from difflib import unified_diff

from ledger.analytics.edits import Change
from ledger.analytics.why import FileCall, Line, Why
from ledger.render import phrases
from ledger.render.text import counted, short_id

from ..terminal import Page, local_time, one_line
from . import words

_CALLS_SHOWN = 10
_EDIT_LINES_SHOWN = 8
_INSTRUCTIONS_SHOWN = 8
_FILES_SHOWN = 6

_LINE_MATCHES = {
    "added": "It added this text.",
    "whole_file": "It wrote the whole file with this text, which may have been there before.",
    "part": "It wrote a part of this text, perhaps in another line.",
    "unreadable": "What it wrote cannot be read from the log.",
}
_OUTCOMES = {"error": "failed", None: "outcome unknown"}


def show_why(found: Why, *, full: bool) -> None:
    with Page(full=full) as page:
        _files(page, found)
        if found.line:
            page.row("Line", " ".join(_line(page, found.line)), indent=0)
        if not found.writes:
            page.heading("No recorded call is known to have written it.")
        _section(page, "Written by", found.writes, found)
        _section(page, "Possibly written by", found.possible, found)
        _section(page, "Tried, and did not write", found.not_written, found)
        page.blank()
        if found.other_writes:
            page.line(f"{counted(found.other_writes, 'other write')} of the file did not add this text.")
        if found.unplaced_writes:
            page.line(f"The log does not say which file {counted(found.unplaced_writes, 'write')} went to.")


def _files(page: Page, found: Why) -> None:
    if not found.files:
        page.row("File", f"No call has {found.path} as its target.", indent=0)
    for file in page.some(found.files, _FILES_SHOWN, "files"):
        page.row("File", file if found.exact else f"{file} (matched by the end of its path)", indent=0)
    for file in page.some(found.other_files, _FILES_SHOWN, "files"):
        page.row("Left out", f"{file} (only ends alike)", indent=0)


def _line(page: Page, line: Line) -> Iterator[str]:
    if line.unknown_because:
        yield f"Who wrote line {line.number} cannot be known: {line.unknown_because}."
        yield "What follows is about the whole file."
        return
    yield f"{line.number} is now {page.quote(line.text or '')}."
    yield "The log has no line numbers, so edits are matched by this text."
    if line.occurrences != 1:
        yield f"The file has it {line.occurrences} times, and which of them an edit wrote cannot be known."


def _section(page: Page, title: str, touches: list[FileCall], found: Why) -> None:
    if touches:
        page.heading(title)
    for touch in page.some(touches, _CALLS_SHOWN, "calls"):
        outcome = _OUTCOMES.get(touch.outcome, touch.outcome)
        who = f"{touch.agent or 'task'} {short_id(touch.task)}"
        page.row(
            "",
            one_line(f"{who}, {local_time(touch.time)}: {touch.tool}, {outcome}"),
            touch.position,
            style="bold",
        )
        if touch.file and len(found.files) > 1:
            _fact(page, "File", touch.file)
        _what(page, touch)
        _chain(page, touch)
        page.blank()


def _what(page: Page, touch: FileCall) -> None:
    if touch.mention:
        _fact(page, "Names it", page.brief(touch.mention))
        _fact(page, "Project", touch.project or "unknown")
        return
    if touch.line_match:
        _fact(page, "Line", _LINE_MATCHES[touch.line_match])
    lines = [line for change in touch.changes or () for line in _diff(change)]
    shown = page.some(lines or [f"see `ledger show {touch.position}`"], _EDIT_LINES_SHOWN, "lines", indent=14)
    for number, line in enumerate(shown):
        _fact(page, " " if number else "Edit", page.brief(line))


def _diff(change: Change) -> list[str]:
    diff = list(unified_diff((change.before or "").splitlines(), change.after.splitlines(), n=0))
    return [f"{line[0]} {line[1:]}" for line in diff[2:] if not line.startswith("@@")]


def _chain(page: Page, touch: FileCall) -> None:
    for number, said in enumerate(page.some(touch.chain, _INSTRUCTIONS_SHOWN, "instructions", indent=14)):
        who = f"{said.agent or 'task'} {short_id(said.task)}, {phrases.revision(said.revision)}"
        text = words.instructions(page, said.instructions, said.instructions_state)
        _fact(page, " " if number else "Under", f"{who}: {text}", said.position)


def _fact(page: Page, label: str, text: str, position: int | None = None) -> None:
    page.row(label, text, position, indent=4, label_width=10)
