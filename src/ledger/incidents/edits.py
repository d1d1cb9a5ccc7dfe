"""Works out from a tool call's arguments what it changed in a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any, Literal, get_args

from ledger.limits import MAX_PATH_BYTES
from ledger.paths import is_windows, windows_key
from ledger.sources.runtimes import EditFormat, EditKind, runtimes

LineMatch = Literal["added", "part", "whole_file", "unreadable"]

_PATCH_SECTION = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: ", re.MULTILINE)
_SEARCH_REPLACE = re.compile(
    r"^<{5,} SEARCH\r?\n(.*?)^={5,}\r?\n(.*?)^>{5,} REPLACE", re.MULTILINE | re.DOTALL
)


@dataclass(frozen=True)
class Change:
    """One replacement of text in a file."""

    before: str | None
    """None if the whole file was overwritten, so that its earlier text is unknown."""
    after: str
    whole_lines: bool = True
    """False if the texts may begin and end in the middle of a line."""
    _diff: str | None = field(default=None, compare=False, repr=False)
    """For the task view: the call's own difference, whose context `before` and `after` leave out."""


class Edits:
    """A call's arguments, read once for all of its targets."""

    def __init__(self, tool: str, arguments: Any) -> None:
        self._parts = _parts_of(tool, arguments)

    def of(self, target: str) -> list[Change] | None:
        """The changes to one target. None if the arguments are missing, or in no known format."""
        changes = (part.of(target) if isinstance(part, _ChangesByPath) else part for part in self._parts)
        return list(filter(None, changes)) or None


class _ChangesByPath:
    """The changes of a patch, which may have many files."""

    def __init__(self, changes: dict[str, Change | None]) -> None:
        self._changes = changes

    def of(self, target: str) -> Change | None:
        """A patch may use relative paths, so the longest that the target ends with wins."""
        by_suffix, target = (
            (self._by_windows_suffix, windows_key(target))
            if is_windows(target)
            else (self._by_suffix, target)
        )
        slashed = f"/{target[-MAX_PATH_BYTES:]}"
        suffixes = (slashed[slash.end() :] for slash in re.finditer("/", slashed))
        fitting = [by_suffix[suffix] for suffix in suffixes if suffix in by_suffix]
        return max(fitting, key=lambda each: len(each[0]))[1] if fitting else None

    @cached_property
    def _by_suffix(self) -> dict[str, tuple[str, Change | None]]:
        return _by_suffix(self._changes)

    @cached_property
    def _by_windows_suffix(self) -> dict[str, tuple[str, Change | None]]:
        return _by_suffix({windows_key(path): each for path, each in self._changes.items()})


def _by_suffix(changes: dict[str, Change | None]) -> dict[str, tuple[str, Change | None]]:
    """Each path with its change, under the path without its leading dots and slashes."""
    shortest_first = sorted(changes.items(), key=lambda each: len(each[0]))
    return {re.sub(r"^(\.*/)+", "", path): (path, change) for path, change in shortest_first}


def _parts_of(tool: str, arguments: Any) -> Sequence[Change | _ChangesByPath]:
    """Every runtime's formats are tried, since programs that record their own calls borrow them."""
    for candidate in _formats():
        if candidate.tool in (None, tool) and (parts := _read(candidate, tool, arguments)) is not None:
            return parts
    return []


@cache
def _formats() -> list[EditFormat]:
    """All formats in the order of `EditKind`, which has the more specific first."""
    formats = dict.fromkeys(each for runtime in runtimes().values() for each in runtime.edit_formats)
    return sorted(formats, key=lambda each: get_args(EditKind).index(each.kind))


def _read(edit_format: EditFormat, tool: str, arguments: Any) -> Sequence[Change | _ChangesByPath] | None:
    """The changes in arguments of this format. None if they have another."""
    named = arguments if isinstance(arguments, dict) else {}
    content = named.get(edit_format.argument) if edit_format.argument else arguments
    match edit_format.kind, content:
        case "replacement", str(after) if isinstance(before := named.get(edit_format.old_argument), str):
            return [Change(before, after, whole_lines=False)]
        case "edit_list", list(edits):
            return [part for edit in edits for part in _parts_of(tool, edit)]
        case "search_replace", str(blocks):
            return [Change(old, new, whole_lines=False) for old, new in _SEARCH_REPLACE.findall(blocks)]
        case "whole_file", str(text):
            return [Change(None, text)]
        case "file_changes", dict(files):
            return [_ChangesByPath({path: _reported(change) for path, change in files.items()})]
        case "patch", str(patch):
            return [_ChangesByPath(_patched(patch))]
    return None


def match_line(changes: list[Change] | None, line: str) -> LineMatch | None:
    """How the changes brought in this unindented line. None if they did not, or only kept it."""
    if changes is None:
        return "unreadable"
    edits = [
        (_counts(change.before), _counts(change.after)) for change in changes if change.before is not None
    ]
    if sum(after[line] - before[line] for before, after in edits) > 0:
        return "added"
    if any(change.before is None and line in _counts(change.after) for change in changes):
        return "whole_file"
    return "part" if any(_wrote_part(change, line) for change in changes) else None


def keeps_line(changes: list[Change] | None, line: str) -> bool:
    """Whether a file that had this line is sure to have it still."""
    if changes is None:
        return False
    return all(
        line in _counts(change.after)
        or (change.before is not None and not any(old in line for old in _lines(change.before) if old))
        for change in changes
    )


def lines_concerned(changes: list[Change], lines: Collection[str]) -> set[str]:
    """Those of these lines for which `match_line` or `keeps_line` could find anything in the changes."""
    if any(change.before is None for change in changes):
        return set(lines)
    texts = [
        (_lines(text or ""), change.whole_lines)
        for change in changes
        for text in (change.before, change.after)
    ]
    parts = {edge for some, whole_lines in texts if not whole_lines for edge in (some[0], some[-1]) if edge}
    concerned = {line for some, _ in texts for line in some if line in lines}
    return concerned.union(*([line for line in lines if part in line] for part in parts))


def _wrote_part(change: Change, line: str) -> bool:
    """Whether the change wrote part of this line, as only its first or last line can."""
    if change.whole_lines:
        return False
    before, after = _lines(change.before or ""), _lines(change.after)
    if len(after) == 1:
        parts = [(after[0], after[0] in line)]
    else:
        parts = [(after[0], line.endswith(after[0])), (after[-1], line.startswith(after[-1]))]
    return any(fits and part not in ("", line, *before) for part, fits in parts)


@lru_cache(maxsize=1024)  # Each line of a range is looked for in the same texts.
def _counts(text: str) -> Counter[str]:
    return Counter(_lines(text))


@lru_cache(maxsize=1024)
def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


def _patched(patch: str) -> dict[str, Change | None]:
    diffs: defaultdict[str, str] = defaultdict(str)  # A file may have several sections.
    for section in _PATCH_SECTION.split(re.sub(r"(?m)^\*\*\* End Patch\s*\Z", "", patch))[1:]:
        path, _, diff = section.partition("\n")
        for name in (path, *re.findall(r"^\*\*\* Move to: (.+)", diff, re.MULTILINE)):
            diffs[name.strip()] += diff
    return {name: _from_diff(diff) for name, diff in diffs.items()}


def _reported(change: Any) -> Change | None:
    match change:
        case {"type": "add", "content": str(text)} | {"add": {"content": str(text)}}:
            return Change("", text)
        case {"type": "delete", "content": str(text)} | {"delete": {"content": str(text)}}:
            return Change(text, "")
        case {"unified_diff": str(diff)} | {"update": {"unified_diff": str(diff)}}:
            return _from_diff(diff[max(diff.find("@@"), 0) :])
    return None


def _from_diff(diff: str) -> Change:
    removed, added = ("\n".join(re.findall(rf"^[{sign}](.*)", diff, re.MULTILINE)) for sign in "-+")
    return Change(removed, added, _diff=diff)
