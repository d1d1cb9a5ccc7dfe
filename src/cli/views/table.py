"""The text output of `ledger query`: a table if the columns fit, else one record below the other."""

from itertools import islice

from rich.cells import cell_len

from ledger.analytics.user_sql import Column, Selection
from ledger.render.text import counted

from ..terminal import COLUMN_GAP, Page, clipped, column_width, one_line

_ROWS_SHOWN = 200
_MIN_CUT_WIDTH = 12
_MAX_LABEL_WIDTH = 24


def show_table(selection: Selection, *, full: bool) -> None:
    shown = islice(selection.rows, None if full else _ROWS_SHOWN)
    rows = [["NULL" if cell is None else cell for cell in row] for row in shown]
    lines = [list(map(one_line, row)) for row in ([column.name for column in selection.columns], *rows)]
    with Page(full=full) as page:
        if widths := _widths(page, selection.columns, lines):
            _as_table(page, selection.columns, lines, widths)
        else:
            _as_records(page, lines[0], rows)
        page.blank()
        if next(selection.rows, None):
            page.line(f"Only the first {len(rows)} rows are shown. --full, --csv and --json give all.")
        else:
            page.line(f"{counted(len(rows), 'row')}.")


def _widths(page: Page, columns: list[Column], lines: list[list[str]]) -> list[int] | None:
    """Column widths that fit the page, or None. The widest texts are cut first; names and numbers never."""
    needs, floors = [], []
    for column, cells in zip(columns, zip(*lines, strict=True), strict=True):
        needs.append(need := column_width(cells))
        is_whole = page.full or column.numeric
        floors.append(need if is_whole else max(cell_len(cells[0]), min(need, _MIN_CUT_WIDTH)))
    for widest in range(page.width, 0, -1):
        widths = [max(floor, min(need, widest)) for need, floor in zip(needs, floors, strict=True)]
        if sum(widths) + COLUMN_GAP * (len(widths) - 1) <= page.width:
            return widths
    return None


def _as_table(page: Page, columns: list[Column], lines: list[list[str]], widths: list[int]) -> None:
    header, *rows = (list(map(clipped, line, widths)) for line in lines)
    page.table(header, rows, widths, {index for index, column in enumerate(columns) if column.numeric})
    if rows != lines[1:]:
        page.blank()
        page.line("Text that ends in … is cut. --full shows all of it.")


def _as_records(page: Page, names: list[str], rows: list[list[str]]) -> None:
    margin = min(column_width(names), _MAX_LABEL_WIDTH) + COLUMN_GAP
    for row in rows:
        page.blank()
        for name, cell in zip(names, row, strict=True):
            if cell_len(name) > _MAX_LABEL_WIDTH:
                page.row("", name, indent=0, style="dim")
                name = ""
            page.row(name or " ", page.brief(cell), indent=0, label_width=margin)
