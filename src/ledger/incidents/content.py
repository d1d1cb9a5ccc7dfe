"""Compares the text of an edit with a file, or with a commit's diff.

Lines are compared without their spacing, which formatters change. Only those with a letter or digit count.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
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


class EditText:
    """What one call did to the text of a file."""

    def __init__(self, changes: list[Change]) -> None:
        self.rewrites = any(change.before is None for change in changes)
        self.counts = Counter[str]()
        """How many more times each line is in the file. It is 0 for those that were only carried along."""
        edges, self.replacements = set[Edited](), list[tuple[str, str]]()
        for change in changes:
            before, after = (change.before or "").split("\n"), change.after.split("\n")
            old, new = words_of(before), words_of(after)
            self.counts.update(new)
            self.counts.subtract(old)
            if not change.whole_lines:
                edges.update(_edited(words_of({before[0], before[-1]}), words_of({after[0], after[-1]})))
                if len(old) == len(new) == 1 and old != new:
                    self.replacements.append((old[0], new[0]))
        self.lines = {Edited(count > 0, text) for text, count in self.counts.items() if count}
        self.added = {line for line in self.lines if line.is_added}
        self.parts = edges & self.lines
        """Those that may be only part of a line."""

    def is_in(self, file: Collection[str]) -> bool | None:
        """Whether what it added is among a file's lines. None if that cannot be told."""
        present = {
            each
            for each in self.added
            if each.text in file or (each in self.parts and any(each.text in line for line in file))
        }
        overlap = Overlap.of(present, self.added)
        is_there = overlap.is_most or overlap.is_telling()
        # Most of a rewritten file was there anyway.
        return None if not self.added or (is_there and self.rewrites and present != self.added) else is_there

    def is_undone_by(self, later: Counter[str]) -> bool:
        """Whether later edits, whose `counts` are summed up, took all of it back."""
        lines = self.added or self.lines
        return bool(lines) and all(self.counts[each.text] * later[each.text] < 0 for each in lines)


class CommittedText:
    """What a commit did to the text of one file."""

    def __init__(self, lines: Lines) -> None:
        self._lines, self.edited = lines, edited_in(lines)

    def overlap(self, edit: EditText) -> Overlap:
        """The lines that show an edit to be in the commit: new to the file, or gone from it."""
        if in_part := {line for old, new in edit.replacements for line in self._replaced(old, new)}:
            return Overlap(frozenset(in_part), is_most=True)
        shared = {line for line in edit.lines if line in self.edited and self._is_distinct(line)}
        if not shared or self._has_all(edit):
            return Overlap.of(shared, shared)
        if edit.added and shared.isdisjoint(edit.added):  # Somebody else replaced the same lines.
            return Overlap()
        return Overlap.of(shared, set(filter(self._is_distinct, edit.lines)) if edit.rewrites else edit.lines)

    def has_all_of(self, edit: EditText) -> bool:
        """Whether the commit has all of an edit, though its text may be common in the file."""
        return self._has_all(edit) and bool(self.explained_by(edit) or not self.edited)

    def explained_by(self, edit: EditText) -> set[Edited]:
        """The commit's lines that an edit accounts for."""
        explained = {line for line in edit.lines if line in self.edited}
        for part in edit.parts - explained:
            explained |= self._having(part)
        if edit.rewrites:
            explained |= {line for line in self.edited if not line.is_added and line.text not in edit.counts}
        # Its lines may have moved, or changed their spacing.
        for text in edit.counts.keys() & self._moved:
            explained |= {Edited(True, text), Edited(False, text)}
        return explained

    @cached_property
    def _before(self) -> set[str]:
        return set(words_of({*self._lines.kept, *self._lines.removed}))

    @cached_property
    def _after(self) -> set[str]:
        return set(words_of({*self._lines.kept, *self._lines.added}))

    @cached_property
    def _moved(self) -> set[str]:
        return {text for is_added, text in self.edited if is_added and Edited(False, text) in self.edited}

    def _has_all(self, edit: EditText) -> bool:
        if edit.rewrites:
            return edit.counts.keys() == self._after
        return bool(self.edited) and all(line in self.edited for line in edit.lines)

    def _is_distinct(self, line: Edited) -> bool:
        return line.text not in (self._before if line.is_added else self._after)

    def _replaced(self, old: str, new: str) -> set[Edited]:
        """The added lines that a replacement within one line explains."""
        if Edited(False, old) in self.edited and Edited(True, new) in self.edited:
            return {Edited(True, new)}
        removed = self._having(Edited(False, old))
        if removed and not any(new in line for line in self._before):
            return self._having(Edited(True, new))
        replaced = (each.text.replace(old, new, times) for each in removed for times in (1, -1))
        return {line for text in replaced if (line := Edited(True, text)) in self.edited}

    def _having(self, part: Edited) -> set[Edited]:
        return {each for each in self.edited if part.text in each.text and each.is_added == part.is_added}


def _edited(removed: list[str], added: list[str]) -> Iterator[Edited]:
    yield from (Edited(False, text) for text in removed)
    yield from (Edited(True, text) for text in added)


def _size(lines: Iterable[Edited]) -> int:
    return sum(len(each.text) for each in lines)
