"""Compares the text of an edit with a file, or with a commit's diff.

Lines are compared without their spacing, which formatters change. Only those with a letter or digit count.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from ledger.git import Lines
from ledger.incidents.edits import Change

# So many characters in common are no chance, however much else of an edit was changed afterwards.
_TELLING = 60
_WORD = re.compile(r"\w")


class Edited(NamedTuple):
    """A line that was added or removed."""

    is_added: bool
    text: str


class Overlap(NamedTuple):
    """The lines of an edit that are found elsewhere."""

    lines: frozenset[Edited] = frozenset()
    is_most: bool = False
    """Whether they are at least half of the edit."""

    @classmethod
    def of(cls, lines: set[Edited], edit: set[Edited]) -> Self:
        return cls(frozenset(lines), bool(lines) and 2 * _size(lines) >= _size(edit))

    def is_telling(self) -> bool:
        return _size(self.lines) >= _TELLING


def words_of(lines: Iterable[str]) -> list[str]:
    """The lines that count, in the form in which they are compared."""
    return [" ".join(line.lstrip("\ufeff").split()) for line in lines if _WORD.search(line)]


def edited_in(lines: Lines) -> Counter[Edited]:
    return Counter(_edited(words_of(lines.removed), words_of(lines.added)))


def is_in_file(changes: list[Change] | None, file: Collection[str] | None) -> bool | None:
    """Whether what the changes added is among a file's lines. None if that cannot be told."""
    added = {each for each in _net(changes or []) if each.is_added}
    if not (changes and added) or file is None:
        return None
    parts = {part for change in changes for part in _parts(change, change.after)}
    present = {
        each
        for each in added
        if each.text in file or (each.text in parts and any(each.text in line for line in file))
    }
    overlap = Overlap.of(present, added)
    is_there = overlap.is_most or overlap.is_telling()
    if is_there and present != added and _rewrites(changes):  # Most of a rewritten file was there anyway.
        return None
    return is_there


class CommittedText:
    """What a commit did to the text of one file."""

    def __init__(self, lines: Lines) -> None:
        self._lines, self.edited = lines, edited_in(lines)

    def overlap(self, changes: list[Change]) -> Overlap:
        """The lines that show these changes to be in the commit: new to the file, or gone from it."""
        if in_part := {each for change in changes for each in self._edited_in_part(change)}:
            return Overlap(frozenset(in_part), is_most=True)
        made = _net(changes)
        if _rewrites(changes):
            made = set(filter(self._is_distinct, made)) if made & self.edited.keys() else set()
        shared = set(filter(self._is_distinct, made & self.edited.keys()))
        if self._has_all(changes):
            return Overlap.of(shared, shared)
        if any(each.is_added for each in made) and not any(each.is_added for each in shared):
            return Overlap()  # Somebody else replaced the same lines.
        return Overlap.of(shared, made)

    def has_all_of(self, changes: list[Change]) -> bool:
        """Whether the commit has all of these changes, though their text may be common in the file."""
        return self._has_all(changes) and bool(self.touched_by(changes) or not self.edited)

    def only_moved(self) -> set[Edited]:
        """The lines that are as often in the file as before, at another place or with other spacing."""
        return {
            line
            for line, count in self.edited.items()
            if count == self.edited[Edited(not line.is_added, line.text)]
        }

    def touched_by(self, changes: list[Change]) -> set[Edited]:
        """The commit's lines that these changes account for."""
        touched = set[Edited]()
        for change in changes:
            if change.before is None:
                touched |= {each for each in self.edited if not each.is_added}
            touched.update(_edited(_lines(change.before), _lines(change.after)))
            for is_added, text in ((False, change.before), (True, change.after)):
                for part in _parts(change, text):
                    touched |= self._having(part, is_added=is_added)
        return touched & self.edited.keys()

    @cached_property
    def _before(self) -> set[str]:
        return set(words_of({*self._lines.kept, *self._lines.removed}))

    @cached_property
    def _after(self) -> set[str]:
        return set(words_of({*self._lines.kept, *self._lines.added}))

    def _has_all(self, changes: list[Change]) -> bool:
        made = _net(changes)
        if _rewrites(changes):
            return {each.text for each in made} == self._after
        return made <= self.edited.keys() and bool(self.edited)

    def _is_distinct(self, line: Edited) -> bool:
        return line.text not in (self._before if line.is_added else self._after)

    def _edited_in_part(self, change: Change) -> set[Edited]:
        """The added lines that a replacement within one line explains."""
        match _lines(change.before), _lines(change.after):
            case [old], [new] if not change.whole_lines and old != new:
                removed = self._having(old, is_added=False)
                if removed and not any(new in line for line in self._before):
                    return self._having(new, is_added=True)
                replaced = (each.text.replace(old, new, times) for each in removed for times in (1, -1))
                return {Edited(True, text) for text in replaced} & self.edited.keys()
        return set()

    def _having(self, part: str, *, is_added: bool) -> set[Edited]:
        return {each for each in self.edited if each.is_added == is_added and part in each.text}


def _net(changes: list[Change]) -> set[Edited]:
    """The lines that the changes added or removed, without those that they only carried along."""
    counts = Counter[str]()
    for change in changes:
        counts.update(_lines(change.after))
        counts.subtract(_lines(change.before))
    return {Edited(count > 0, text) for text, count in counts.items() if count}


def _edited(removed: list[str], added: list[str]) -> Iterator[Edited]:
    yield from (Edited(False, text) for text in removed)
    yield from (Edited(True, text) for text in added)


@lru_cache(maxsize=4096)  # An edit is compared with many commits.
def _lines(text: str | None) -> list[str]:
    return words_of((text or "").split("\n"))


def _parts(change: Change, text: str | None) -> list[str]:
    """The first and the last line of one of a change's texts, if those may be only part of a line."""
    lines = (text or "").split("\n")
    return [] if change.whole_lines else words_of({lines[0], lines[-1]})


def _rewrites(changes: list[Change]) -> bool:
    return any(change.before is None for change in changes)


def _size(lines: Iterable[Edited]) -> int:
    return sum(len(each.text) for each in lines)
