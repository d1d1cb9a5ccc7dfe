"""The output of `ledger why`: the file or lines, then each call with its edit and its instructions."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import unified_diff
from os.path import commonpath, dirname

from ledger.incidents.edits import Change
from ledger.incidents.file_calls import FileCall
from ledger.incidents.lines import Line
from ledger.incidents.why import Why
from ledger.render.text import counted

from ..terminal import Page, local_time, one_line
from . import words
from .chains import Chains, fact, who

_CALLS_SHOWN = 10
_EDIT_LINES_SHOWN = 8
_FILES_SHOWN = 6
_FOLDER_FILES_SHOWN = 20

_LINE_MATCHES = {
    "added": "It added this text.",
    "whole_file": "It wrote the whole file with this text, which may have been there before.",
    "part": "It wrote a part of this text, perhaps in another line.",
    "unreadable": "What it wrote cannot be read from the log.",
}
_NOT_HERE = ", and there is no such file here"
_OUTCOMES = {"error": "failed", None: "outcome unknown"}
_ACTIONS = {
    "write": "writes the file",
    "append": "appends to the file",
    "edit": "edits the file",
    "copy": "copies something to the file",
    "move": "moves something to the file",
    "remove": "removes the file, or moves it away",
}


def show_why(found: Why, *, full: bool) -> None:
    with Page(full=full) as page:
        chains = Chains(page, found.earlier_instructions)
        if found.is_folder:
            _folder(page, found, chains)
        else:
            _file(page, found, chains)
        page.blank()
        if found.other_writes:
            page.line(f"{counted(found.other_writes, 'other write')} of the file did not add this text.")
        if found.unplaced_writes:
            page.line(words.unplaced(found.unplaced_writes))


def _file(page: Page, found: Why, chains: Chains) -> None:
    if not found.files:
        page.row("File", f"No call has {found.path} as its target{_NOT_HERE * (not found.exists)}.", indent=0)
    for file in page.some(found.files, _FILES_SHOWN, "files"):
        page.row("File", file if found.exact else f"{file} (matched by the end of its path)", indent=0)
    for name in page.some(found.renamed_from, _FILES_SHOWN, "names"):
        page.row("Formerly", name, indent=0)
    for file in page.some(found.other_files, _FILES_SHOWN, "files"):
        page.row("Left out", f"{file} (ends alike, but nothing shows that its text came here)", indent=0)
    if found.lines:
        page.row("Line" if len(found.lines) == 1 else "Lines", " ".join(_lines(page, found.lines)), indent=0)
    if not found.writes:
        page.heading("No recorded call is known to have written it.")
    for title, calls in (
        ("Written by", found.writes),
        ("Possibly written by", found.possible),
        ("Tried, and did not write", found.not_written),
    ):
        if calls:
            page.heading(title)
        for call in page.some(calls, _CALLS_SHOWN, "calls"):
            _heading(page, call)
            _what(page, call, found)
            chains.show(call.chain)
            page.blank()


def _folder(page: Page, found: Why, chains: Chains) -> None:
    by_file = defaultdict(list)
    for call in (*found.writes, *found.possible):
        by_file[call.file or ""].append(call)
    if not by_file:
        page.heading(f"No recorded call is known to have written a file in the folder {found.path}")
        return
    common = commonpath(list(map(dirname, by_file))).rstrip("/") + "/" if found.exact else ""
    page.row("Folder", common or f"{found.path} (matched by the end of its path)", indent=0)
    page.row(
        "", f"{counted(len(by_file), 'file')}, each with its last write. Ask about one to see all.", indent=12
    )
    for file in page.some(list(by_file), _FOLDER_FILES_SHOWN, "files"):
        calls = by_file[file]
        possible = sum(call.wrote == "possibly" for call in calls)
        page.heading(
            one_line(f"{file.removeprefix(common)}: {counted(len(calls), 'write')}")
            + f", {possible} of them only possible" * bool(possible)
        )
        _heading(page, calls[0], style="")
        chains.show(calls[0].chain)


def _lines(page: Page, lines: list[Line]) -> Iterator[str]:
    first, last = lines[0], lines[-1]
    if not any(line.text for line in lines):
        yield f"Who wrote line {first.number} cannot be known: {first.unknown_because}."
        yield "What follows is about the whole file."
        return
    yield (
        f"{first.number} is now {page.quote(first.text or '')}."
        if first is last
        else f"{first.number} to {last.number}."
    )
    yield f"The log has no line numbers, so edits are matched by {'this' if first is last else 'their'} text."
    if first is last and first.occurrences != 1:
        yield f"The file has it {first.occurrences} times, and which of them an edit wrote cannot be known."
    elif repeated := [line.number for line in lines if (line.occurrences or 0) > 1]:
        yield f"That of {words.spans(repeated)} is also elsewhere in the file."


def _heading(page: Page, call: FileCall, style: str = "bold") -> None:
    outcome = _OUTCOMES.get(call.outcome, call.outcome)
    text = one_line(f"{who(call.agent, call.task)}, {local_time(call.time)}: {call.tool}, {outcome}")
    page.row("", text, call.position, style=style)


def _what(page: Page, call: FileCall, found: Why) -> None:
    if call.mention:
        fact(page, "Names it", page.brief(call.mention))
        fact(page, "Project", call.project or "unknown")
        return
    if call.file and len(found.files) > 1:
        fact(page, "File", call.file)
    if call.action:
        fact(page, "Inferred", f"Its command line {_ACTIONS[call.action]}.")
    if call.inferred_from == "content":
        fact(page, "Inferred", "It wrote in another checkout, and its text is now in this file.")
    if call.line_match:
        numbers = f"{words.spans(call.lines or [])}. " if len(found.lines) > 1 else ""
        fact(page, "Line", numbers + _LINE_MATCHES[call.line_match])
    lines = [line for change in call.changes or () for line in _diff(change)]
    shown = page.some(lines or [f"see `ledger show {call.position}`"], _EDIT_LINES_SHOWN, "lines", indent=14)
    for number, line in enumerate(shown):
        fact(page, " " if number else "Edit", page.brief(line.expandtabs(4)))


def _diff(change: Change) -> list[str]:
    diff = list(unified_diff((change.before or "").splitlines(), change.after.splitlines(), n=0))
    return [f"{line[0]} {line[1:]}" for line in diff[2:] if not line.startswith("@@")]
