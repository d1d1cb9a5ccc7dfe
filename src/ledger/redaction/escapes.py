"""A text as it reads without one level of escapes and without colour codes, with the way back to it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

_COLOUR = r"(?:\[[0-9;:?]{0,40}[A-Za-z]|\(B)"
# Only ASCII matters to the patterns. A doubled backslash is one escape, so that levels stay apart.
_AFTER_BACKSLASH = rf"""[\\"'/nrt]|(?:u001[bB]|x1[bB]|033|e){_COLOUR}|u00[0-7][0-9a-fA-F]"""
_ESCAPE = re.compile(rf"(\\(?:{_AFTER_BACKSLASH}))")
_ANY_ESCAPE = re.compile(rf"(\\(?:{_AFTER_BACKSLASH})|\x1b{_COLOUR}|%(?:2[0267CcFf]|3[AaBbDdFf]|40))")
_MAY_HIDE_A_KEYWORD = re.compile(r"\\(?:u00[1-7]|/)")
_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t"}


def escaped_parts(text: str, keywords_at: list[int] | None) -> Iterator[tuple[int, str]]:
    """The parts of a text in which escapes may hide a secret, each with its start.

    An escaped string has no line break, so these are lines with a keyword, unless the keywords may be hidden
    too. `keywords_at` is None if a secret may be anywhere.
    """
    has_backslash = "\\" in text
    if "\x1b" in text or (has_backslash and (keywords_at is None or _MAY_HIDE_A_KEYWORD.search(text))):
        yield 0, text
    elif keywords_at and (has_backslash or "%" in text):
        end = -1
        for at in sorted(keywords_at):
            if at > end:
                start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) % (len(text) + 1)
                if "\\" in (line := text[start:end]) or "%3" in line:
                    yield start, line


class Unescaped:
    """`text` is the source with each escape replaced by what it stands for."""

    def __init__(self, source: str) -> None:
        # A pattern with one first character is searched ten times as fast.
        parts = (_ANY_ESCAPE if "\x1b" in source or "%3" in source else _ESCAPE).split(source)
        self._between, self._escapes = parts[::2], parts[1::2]
        meanings = {escape: _meaning(escape) for escape in set(self._escapes)}
        parts[1::2] = self._meanings = list(map(meanings.__getitem__, self._escapes))
        self.text = "".join(parts)

    def span_in_source(self, start: int, end: int) -> tuple[int, int]:
        """Where these characters stand in the source. Colour codes at either end stay outside."""
        return self._character(start)[0], self._character(end - 1)[1]

    def _character(self, at: int) -> tuple[int, int]:
        starts, places = self._places
        index = bisect_right(starts, at) - 1
        source, width = places[index]
        start = source + at - starts[index]
        return start, start + width

    @cached_property
    def _places(self) -> tuple[list[int], list[tuple[int, int]]]:
        """For each piece of the text: its start, and its start and a character's width in the source."""
        starts, places = [0], [(0, 1)]
        here = source = 0
        for between, escape, meaning in zip(self._between, self._escapes, self._meanings, strict=False):
            here, source = here + len(between), source + len(between)
            starts += here, here + len(meaning)
            places += (source, len(escape)), (source + len(escape), 1)
            here, source = here + len(meaning), source + len(escape)
        return starts, places


def _meaning(escape: str) -> str:
    if "[" in escape or "(" in escape:
        return ""
    if escape[0] == "%":
        return chr(int(escape[1:], 16))
    return chr(int(escape[2:], 16)) if escape[1] == "u" else _CHARACTERS.get(escape[1], escape[1])
