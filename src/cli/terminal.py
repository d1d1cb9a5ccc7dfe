"""Terminal output for people, on top of Rich.

All text passes through `visible` and is never parsed as markup, so recorded text cannot control the terminal.
"""

import os
import re
import sys
import textwrap
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import TypeVar

from rich._wrap import divide_line
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from ledger.render.text import visible

T = TypeVar("T")
Styled = str | tuple[str, str]
"""Text, alone or with a Rich style."""

COLUMN_GAP = 2
_PIPED_WIDTH = 80
_MAX_WIDTH = 110
_MIN_TEXT_WIDTH = 20
BRIEF_LENGTH = 240


def one_line(text: str) -> str:
    # Without the lookbehind, a long run of spaces would take quadratic time.
    return visible(re.sub(r"(?<![ \t])[ \t]*(\r?\n[ \t]*)+", " ↵ ", text.strip(" \t\r\n")))


def clipped(text: str, width: int) -> str:
    """The text on one line, cut to `width` cells. Only its beginning is read, since it may be huge."""
    line = one_line(text[: 8 * width + 1])
    fits = cell_len(line) <= width and len(text) <= 8 * width
    return line if fits else set_cell_size(line, max(width - 1, 0)).rstrip() + "…"


def column_width(texts: Iterable[str]) -> int:
    """The width of the widest text, in terminal cells."""
    return max(map(cell_len, texts), default=0)


def local_time(time: datetime | None) -> str:
    if time is None:
        return "unknown"
    try:
        return f"{time.astimezone():%Y-%m-%d %H:%M}"
    except (OverflowError, ValueError):
        return f"{time:%Y-%m-%d %H:%M}"


def console(*, stderr: bool = False) -> Console:
    """A console with no styling at all under NO_COLOR. Rich by itself would still send bold and dim."""
    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto")


def complain(label: str, message: str) -> None:
    """Print a labelled message on stderr. It is wrapped only on a terminal, so that logs can be searched."""
    stderr = console(stderr=True)
    text = f"{label}: {visible(message)}"
    if label in ("Error", "Warning") and sys.stderr.isatty():
        width = min(stderr.width, _MAX_WIDTH)
        text = "\n".join(_filled(line, width) for line in text.split("\n"))
    styled = Text(text)
    styled.stylize("bold red" if label == "Error" else "yellow", 0, len(label) + 1)
    stderr.print(styled, soft_wrap=True)


def _filled(line: str, width: int) -> str:
    """Wrap a line of a message, unless it is SQL with a caret below it.

    Rich's wrapping would split or crop a long path, which must stay whole to be copied.
    """
    if re.match(r"LINE \d+: | *\^$", line):
        return line
    return textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)


class Page:
    """A command's output: lines, tables and labelled rows. It is printed when the `with` block ends."""

    def __init__(self, *, full: bool = False) -> None:
        self.full = full
        self._console = console()
        self.width = min(self._console.width, _MAX_WIDTH) if sys.stdout.isatty() else _PIPED_WIDTH
        self._pending: list[Text] = []

    def __enter__(self) -> "Page":
        return self

    def __exit__(self, *_: object) -> None:
        # The lines are laid out already. Printed as `Text`, they would be split and measured again.
        segments = Text("\n").join(self._pending).render(self._console, end="\n")
        self._console.print(Segments(segments), crop=False)

    def brief(self, text: str, length: int = BRIEF_LENGTH) -> str:
        """Recorded text, on one line and shortened unless `full` is set."""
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

    def line(self, *parts: Styled) -> None:
        """Add a line that is never wrapped, such as a command to copy."""
        self._add(Text.assemble(*map(_escaped, parts)))

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[Styled]],
        widths: Sequence[int],
        right_aligned: Container[int] = (),
    ) -> None:
        """Add a table whose cells fit their widths. A last column without a width is not padded.

        It is built from Rich's `Text`, because its `Table` takes over 20 s for 50,000 rows.
        """
        gap = Text(" " * COLUMN_GAP)
        for row in ([(title, "dim") for title in header], *rows):
            cells = [Text(*_escaped(cell)) for cell in row]
            for index, width in enumerate(widths):
                cells[index].align("right" if index in right_aligned else "left", width)
            self._add(gap.join(cells))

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
        """Add a label, wrapped text, and a log position at the right edge.

        Later lines of the text stay indented, so that recorded text cannot pose as a row.
        """
        lead = " " * indent + (set_cell_size(label, max(label_width, cell_len(label) + 1)) if label else "")
        mark = "" if position is None else f"#{position}"
        room = max(self.width - cell_len(lead) - max(len(mark) + 2, 7), _MIN_TEXT_WIDTH)
        for number, paragraph in enumerate(visible(text).split("\n")):
            gutter = "│ " if number else ""
            for piece in _wrapped(paragraph, room - len(gutter)):
                gap = " " * (self.width - cell_len(lead + gutter + piece) - len(mark)) if mark else ""
                self.line((lead, label_style), (gutter, "dim"), (piece, style), (gap + mark, "dim"))
                lead, mark = " " * cell_len(lead), ""

    def room(self, indent: int) -> int:
        """The width of a row's text that begins in this column."""
        return max(self.width - indent - 10, _MIN_TEXT_WIDTH)

    def _add(self, line: Text) -> None:
        line.rstrip()
        self._pending.append(line)


def _escaped(part: Styled) -> tuple[str, str]:
    text, style = (part, "") if isinstance(part, str) else part
    return visible(text).replace("\n", " ↵ "), style


def _wrapped(paragraph: str, width: int) -> list[str]:
    """Break at spaces, and within a word that is too long.

    `Text.wrap` finds the same breaks, but crops each line, which can drop text after a zero-width joiner.
    """
    breaks = [0, *divide_line(paragraph, width), len(paragraph)]
    return [paragraph[start:end].rstrip() for start, end in pairwise(breaks)]
