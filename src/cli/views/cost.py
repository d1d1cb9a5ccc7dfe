"""The text output of `ledger query cost`: the money as a table, and what it leaves out."""

from collections.abc import Iterator
from typing import Any

from ledger.analytics.user_sql import Selection
from ledger.render.text import counted, dollars, short_id

from ..terminal import COLUMN_GAP, Page, clipped, column_width, one_line

_Row = dict[str, float | None]

_ROWS_SHOWN = 200
_MODELS_SHOWN = 5
_MIN_NAME_WIDTH = 12
_MONEY = {
    "usd": "USD",
    "input_usd": "INPUT",
    "cache_read_usd": "READS",
    "cache_write_usd": "WRITES",
    "output_usd": "OUTPUT",
}
_FATES = {
    "superseded_usd": "Superseded",
    "late_unjudged_usd": "Late, no verdict",
    "late_judged_usd": "Late, other verdict",
}
_REASONS = {
    "no model": "whose model is not recorded",
    "unknown model": "of {}, which the price list lacks",
    "incomplete counts": "of {} whose counts are missing or do not add up",
}


def show_cost(selection: Selection, by: str, unpriced: list[dict[str, Any]], *, full: bool) -> None:
    from ledger.analytics.prices import PRICE_LIST

    by, keys = by.strip().lower(), [column.name for column in selection.columns[1:]]
    groups = {
        name: {key: None if cell is None else float(cell) for key, cell in zip(keys, cells, strict=True)}
        for name, *cells in selection.rows
    }
    total = {key: _sum([row[key] for row in groups.values()]) for key in keys}
    with Page(full=full) as page:
        if not groups:
            page.line("No task is in scope, so there is no cost.")
            return
        named = [("unknown" if name is None else name, row) for name, row in groups.items()]
        hidden = 0 if full else len(named[_ROWS_SHOWN:])
        shown = named[hidden:] if by == "day" else named[: len(named) - hidden]
        _table(page, by, [*shown, *[("Total", total)] * (len(named) > 1)])
        page.blank()
        for key, label in _FATES.items() if total["usd"] else ():
            page.row(label, f"{dollars(total[key])} ({_share(total, key)})", indent=0, label_width=21)
        page.blank()
        notes = [
            *[f"The total includes {counted(hidden, 'more row')}, which --full shows."] * bool(hidden),
            *_gaps(total, unpriced, full=full),
            f"List prices of {PRICE_LIST}. READS and WRITES are of the prompt cache.",
        ]
        for note in notes:
            page.row("", note, indent=0)


def _table(page: Page, by: str, rows: list[tuple[str, _Row]]) -> None:
    header = (by.upper(), *_MONEY.values(), "SUPERSEDED")
    figures = [[*(dollars(row[key]) for key in _MONEY), _share(row, "superseded_usd")] for _, row in rows]
    if any(_is_partial(row) for _, row in rows):
        for cells, (_, row) in zip(figures, rows, strict=True):
            cells[0] += "+" if _is_partial(row) else " "
    widths = [column_width(column) for column in zip(header[1:], *figures, strict=True)]
    room = max(page.width - sum(widths) - COLUMN_GAP * len(widths), _MIN_NAME_WIDTH)
    names = [one_line(name) if page.full else _shortened(name, by, room) for name, _ in rows]
    lines = [[name, *cells] for name, cells in zip(names, figures, strict=True)]
    page.table(header, lines, [column_width([header[0], *names]), *widths], range(1, len(header)))


def _shortened(name: str, by: str, width: int) -> str:
    if by in ("project", "agent"):  # Paths, and the names of a plugin's agents, differ at their ends.
        return clipped(one_line(name)[::-1], width)[::-1]
    return clipped(short_id(name) if by == "task" else name, width)


def _gaps(total: _Row, unpriced: list[dict[str, Any]], *, full: bool) -> Iterator[str]:
    shown = unpriced if full else unpriced[:_MODELS_SHOWN]
    for each in shown:
        reason = _REASONS[each["reason"]].format(one_line(each["model"] or ""))
        yield f"+ Not priced: {counted(each['requests'], 'request')} {reason}."
    if rest := sum(each["requests"] for each in unpriced[len(shown) :]):
        yield f"+ Not priced: {counted(rest, 'more request')}, which --full names."
    if tasks := int(total["tasks_without_tokens"] or 0):
        yield f"+ Not priced: {counted(tasks, 'task')} whose tokens are not recorded."
    if tasks := int(total["tasks_without_log"] or 0):
        yield f"+ Perhaps only in part: {counted(tasks, 'task')} known from a parent's log alone."
    if requests := int(total["cache_unknown"] or 0):
        yield (
            f"The use of the cache is not fully recorded for {counted(requests, 'request')}, so the amounts"
            " may be off. After an upgrade, `ledger import` or `ledger reread` adds what the logs say."
        )


def _is_partial(row: _Row) -> bool:
    return row["usd"] is not None and bool(
        row["unpriced"] or row["tasks_without_tokens"] or row["tasks_without_log"]
    )


def _sum(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _share(row: _Row, key: str) -> str:
    whole, part = row["usd"], row[key]
    return "unknown" if whole is None or part is None else f"{part / (whole or 1):.1%}"
