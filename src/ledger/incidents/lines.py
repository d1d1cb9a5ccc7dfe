"""Narrows what calls did to a file down to what they did to some of its lines."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ledger.incidents.edits import keeps_line, match_line
from ledger.incidents.file_calls import FileCall
from ledger.text import decode

_STRENGTH = ("no", "possibly", "yes")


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
    matches = defaultdict(list)
    for text in numbers:
        for index, call in _matches(newest_first, text):
            matches[index].append((call, numbers[text]))
    for index, call in enumerate(newest_first):
        if found := matches[index]:
            best = max((each for each, _ in found), key=lambda each: _STRENGTH.index(each.wrote))
            yield replace(
                best, lines=sorted(n for each, some in found if each.wrote == best.wrote for n in some)
            )
        elif call.wrote == "yes":
            yield replace(call, wrote="other_lines")


def _matches(newest_first: list[FileCall], line: str) -> Iterator[tuple[int, FileCall]]:
    has_line: dict[str | None, bool] = {}
    for index, call in reversed(list(enumerate(newest_first))):
        if call.action in ("move", "remove"):  # Neither writes a line.
            has_line.pop(call.file, None)
            continue
        match = match_line(call.changes, line) if call.file else None
        had_line = has_line.get(call.file, False)
        if call.wrote == "yes":
            has_line[call.file] = match in ("added", "whole_file") or (
                had_line and keeps_line(call.changes, line)
            )
        elif call.wrote == "possibly":
            has_line.clear()

        if call.file and (match is None or (match == "whole_file" and had_line)):
            continue
        is_uncertain = call.wrote == "yes" and match in ("part", "unreadable")
        yield index, replace(call, line_match=match, wrote="possibly" if is_uncertain else call.wrote)
