"""Narrows what calls did to a file down to what they did to some of its lines."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ledger.incidents.edits import LineMatch, keeps_line, lines_concerned, match_line
from ledger.incidents.file_calls import FileCall, Wrote
from ledger.text import decode

_STRENGTH = ("no", "possibly", "yes")
_Match = tuple[Wrote, LineMatch | None]


@dataclass(frozen=True, kw_only=True)
class Line:
    """A line of the file as it is on disk now."""

    number: int
    text: str | None = None
    occurrences: int | None = None
    """How many lines of the file have this text."""
    unknown_because: str | None = None


def lines_on_disk(path: Path) -> list[str] | str:
    """A file's lines, unindented, or why they cannot be had."""
    try:
        if not path.is_file():
            return "there is no such file here"
        content = decode(path.read_bytes(), "replace")
    except OSError as error:
        return f"the file cannot be read ({error.strerror})"
    return [line.strip() for line in content.removesuffix("\n").split("\n")]


def read_lines(path: Path, numbers: range) -> list[Line]:
    """The lines of this range that the file has. If it has none, the first, with the reason."""
    lines = lines_on_disk(path)
    if isinstance(lines, str):
        return [Line(number=numbers.start, unknown_because=lines)]
    counts = Counter(lines)
    return [
        Line(number=number, text=text, occurrences=counts[text])
        if (text := lines[number - 1])
        else Line(number=number, text=text, unknown_because="it is blank")
        for number in range(max(numbers.start, 1), min(numbers.stop, len(lines) + 1))
    ] or [Line(number=numbers.start, unknown_because=f"the file's lines are 1 to {len(lines):,}")]


def narrowed(newest_first: list[FileCall], lines: list[Line]) -> Iterator[FileCall]:
    """The calls with what they did to these lines. A write that brought in none has `other_lines`."""
    numbers = defaultdict(list)
    for line in lines:
        if line.text:
            numbers[line.text].append(line.number)
    concerning = defaultdict(list)
    for index, call in reversed(list(enumerate(newest_first))):
        is_plain = call.wrote == "yes" and call.changes is not None
        for text in lines_concerned(call.changes or [], numbers) if is_plain else numbers:
            concerning[text].append((index, call))
    matches = defaultdict[int, list[tuple[_Match, list[int]]]](list)
    for text, calls in concerning.items():
        for index, match in _matches(calls, text):
            matches[index].append((match, numbers[text]))
    for index, call in enumerate(newest_first):
        if found := matches[index]:
            wrote, line_match = max(
                (match for match, _ in found), key=lambda match: _STRENGTH.index(match[0])
            )
            written = sorted(number for match, some in found if match[0] == wrote for number in some)
            yield replace(call, wrote=wrote, line_match=line_match, lines=written)
        elif call.wrote == "yes":
            yield replace(call, wrote="other_lines")


def _matches(oldest_first: list[tuple[int, FileCall]], line: str) -> Iterator[tuple[int, _Match]]:
    has_line: dict[str | None, bool] = {}
    for index, call in oldest_first:
        if call.action in ("move", "remove"):  # Neither writes a line.
            has_line.pop(call.file, None)
            continue
        match = match_line(call.changes, line) if call.file else None
        had_line = has_line.get(call.file, False)
        if call.wrote == "yes":
            is_kept = had_line and keeps_line(call.changes, line)
            has_line[call.file] = match in ("added", "whole_file") or is_kept
        elif call.wrote == "possibly":
            has_line.clear()

        if call.file and (match is None or (match == "whole_file" and had_line)):
            continue
        is_uncertain = call.wrote == "yes" and match in ("part", "unreadable")
        yield index, ("possibly" if is_uncertain else call.wrote, match)
