"""A query's rows for people: side by side if they fit, else one below the other."""

from itertools import islice

from rich.cells import cell_len

from ledger.analytics.user_sql import Column, Selection
from ledger.render.text import counted

from ..terminal import Page, clipped, one_line

_ROWS_SHOWN = 200
_NARROWEST_CUT = 12
_WIDEST_LABEL = 24
_GAP = "  "


def show_table(selection: Selection, *, full: bool) -> None:
    shown = islice(selection.rows, None if full else _ROWS_SHOWN)
    rows = [["NULL" if cell is None else cell for cell in row] for row in shown]
    with Page(full=full) as page:
        if widths := _widths(page, selection.columns, rows):
            _side_by_side(page, selection.columns, rows, widths)
        else:
            _one_below_the_other(page, selection.columns, rows)
        page.blank()
        if next(selection.rows, None):
            page.line(f"Only the first {len(rows)} rows are shown. --full, --csv and --json give all.")
        else:
            page.line(f"{counted(len(rows), 'row')}.")


def _widths(page: Page, columns: list[Column], rows: list[list[str]]) -> list[int] | None:
    """Narrows the widest texts until all fit. Names and numbers are never cut."""
    needs, floors = [], []
    for index, column in enumerate(columns):
        name = cell_len(one_line(column.name))
        need = max([name, *(cell_len(one_line(row[index])) for row in rows)])
        needs.append(need)
        floors.append(need if page.full or column.numeric else max(name, min(need, _NARROWEST_CUT)))
    for widest in range(page.width, 0, -1):
        widths = [max(floor, min(need, widest)) for need, floor in zip(needs, floors, strict=True)]
        if sum(widths) + len(_GAP) * (len(widths) - 1) <= page.width:
            return widths
    return None


def _side_by_side(page: Page, columns: list[Column], rows: list[list[str]], widths: list[int]) -> None:
    page.line((_GAP.join(map(_fitted, (column.name for column in columns), columns, widths)), "dim"))
    for row in rows:
        page.line(_GAP.join(map(_fitted, row, columns, widths)))
    if any(
        clipped(cell, width) != one_line(cell)
        for row in rows
        for cell, width in zip(row, widths, strict=True)
    ):
        page.blank()
        page.line("Text that ends in … is cut. --full shows all of it.")


def _fitted(cell: str, column: Column, width: int) -> str:
    text = clipped(cell, width)
    padding = " " * (width - cell_len(text))
    return padding + text if column.numeric else text + padding


def _one_below_the_other(page: Page, columns: list[Column], rows: list[list[str]]) -> None:
    names = [one_line(column.name) for column in columns]
    margin = min(max(map(cell_len, names)), _WIDEST_LABEL) + len(_GAP)
    for row in rows:
        page.blank()
        for name, cell in zip(names, row, strict=True):
            if cell_len(name) > _WIDEST_LABEL:
                page.row("", name, indent=0, style="dim")
                name = ""
            page.row(name or " ", page.brief(cell), indent=0, label_width=margin)
