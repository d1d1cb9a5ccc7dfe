"""Prints for people. Everything passes through `visible`, so that recorded text stays text."""

import os
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TypeVar

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ledger.render.text import visible

T = TypeVar("T")

_PIPED_WIDTH = 80
_WIDEST = 110
_NARROWEST_TEXT = 20
_SHORT = 240


def one_line(text: str) -> str:
    return visible(re.sub(r"[ \t]*(\r?\n[ \t]*)+", " ↵ ", text.strip(" \t\r\n")))


def clipped(text: str, width: int) -> str:
    line = one_line(text[: 8 * width + 1])
    fits = cell_len(line) <= width and len(text) <= 8 * width
    return line if fits else set_cell_size(line, max(width - 1, 0)).rstrip() + "…"


def local_time(moment: datetime | None) -> str:
    if moment is None:
        return "unknown"
    try:
        return f"{moment.astimezone():%Y-%m-%d %H:%M}"
    except (OverflowError, ValueError):
        return f"{moment:%Y-%m-%d %H:%M}"


def console(*, stderr: bool = False) -> Console:
    """Under NO_COLOR, Rich by itself would still send bold and dim."""
    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto")


def complain(label: str, message: str) -> None:
    """Tell the user on stderr. Only a terminal gets long messages wrapped, so that a log can be searched."""
    stderr = console(stderr=True)
    text = f"{label}: {visible(message)}"
    if label in ("Error", "Warning") and sys.stderr.isatty():
        width = min(stderr.width, _WIDEST)
        text = "\n".join(_filled(line, width) for line in text.split("\n"))
    styled = Text(text)
    styled.stylize("bold red" if label == "Error" else "yellow", 0, len(label) + 1)
    stderr.print(styled, soft_wrap=True)


def _filled(line: str, width: int) -> str:
    """A long word stays whole, so that a path can be copied. So does a line of SQL with its caret."""
    if re.match(r"LINE \d+: | *\^$", line):
        return line
    return textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)


class Page:
    """Rows of a label, wrapped text and a log position."""

    def __init__(self, *, full: bool = False) -> None:
        self.full = full
        self._console = console()
        self.width = min(self._console.width, _WIDEST) if sys.stdout.isatty() else _PIPED_WIDTH
        self._pending: list[Text] = []

    def __enter__(self) -> "Page":
        return self

    def __exit__(self, *_: object) -> None:
        self._console.print(Text("\n").join(self._pending), soft_wrap=True)

    def brief(self, text: str, length: int = _SHORT) -> str:
        """Recorded text, on one line and shortened unless the page is full."""
        if self.full:
            return text
        rest = len(text) - length
        return one_line(text) if rest <= 20 else f"{one_line(text[:length])}… ({rest:,} more characters)"

    def quote(self, text: str) -> str:
        return f'"{self.brief(text)}"'

    def some(self, items: Sequence[T], most: int, noun: str, *, indent: int = 2) -> Iterator[T]:
        """The first and the last few, with a row between them that says how many are left out."""
        if self.full or len(items) <= most + 1:
            yield from items
            return
        yield from items[: most // 2]
        self.row("", f"… {len(items) - most:,} more {noun}; --full shows them", indent=indent, style="dim")
        yield from items[most // 2 - most :]

    def blank(self) -> None:
        if self._pending and self._pending[-1]:
            self._pending.append(Text())

    def heading(self, title: str, position: int | None = None) -> None:
        self.blank()
        self.row("", title, position, indent=0, style="bold")

    def line(self, *parts: str | tuple[str, str]) -> None:
        """One line that is never wrapped, such as a command to copy or a row of a table."""
        styled = ((part, "") if isinstance(part, str) else part for part in parts)
        line = Text.assemble(*((visible(text).replace("\n", " ↵ "), style) for text, style in styled))
        line.rstrip()
        self._pending.append(line)

    def row(
        self,
        label: str,
        text: str,
        position: int | None = None,
        *,
        indent: int = 2,
        label_width: int = 12,
        style: str = "",
        label_style: str = "dim",
    ) -> None:
        """Later lines of the text stay indented, so that recorded text cannot pose as a row."""
        lead = " " * indent + (f"{label} ".ljust(label_width) if label else "")
        mark = "" if position is None else f"#{position}"
        room = max(self.width - cell_len(lead) - max(len(mark) + 2, 7), _NARROWEST_TEXT)
        for number, paragraph in enumerate(visible(text).split("\n")):
            gutter = "│ " if number else ""
            for piece in _wrapped(paragraph, room - len(gutter)):
                gap = " " * (self.width - cell_len(lead + gutter + piece) - len(mark)) if mark else ""
                self.line((lead, label_style), (gutter, "dim"), (piece, style), (gap + mark, "dim"))
                lead, mark = " " * cell_len(lead), ""

    def room(self, indent: int) -> int:
        """The width of a row's text that begins in this column."""
        return max(self.width - indent - 10, _NARROWEST_TEXT)


def _wrapped(paragraph: str, width: int) -> list[str]:
    """Break at spaces where there are any. This takes linear time, also on megabytes without one."""
    lines: list[str] = []
    start = 0
    while True:
        piece = paragraph[start : start + width]
        while cell_len(piece) > width:
            piece = piece[:-1]
        end = start + len(piece)
        if end >= len(paragraph):
            return [*lines, piece]
        space = paragraph.rfind(" ", start + 1, end + 1)
        lines.append(paragraph[start:space] if space > start else piece)
        start = space + 1 if space > start else end
