"""The CSV and JSON output of `ledger query`, written as the rows are fetched."""

import json
import re
import sys
from collections.abc import Iterable

from ledger.analytics.user_sql import Selection
from ledger.render.text import visible

# A spreadsheet that splits at semicolons ignores our quotes, so a cell may begin after any `;` or line feed.
_FORMULA = re.compile(r"""(^|[;\n])(?=(?:[^\S\n]|")*[-+=@\uff0d\uff0b\uff1d\uff20])""")
_STRING_OR_NOT_FINITE = re.compile(r'"(?:[^"\\]+|\\.)*"|(NaN|-?Infinity)')
_NOT_PRINTABLE_ASCII = re.compile(r"[^ -~\t\r\n]+")


def print_csv(selection: Selection) -> None:
    _write_line(_as_text(column.name) for column in selection.columns)
    numeric = [column.numeric for column in selection.columns]
    for row in selection.rows:
        _write_line(map(_csv_cell, row, numeric))


def print_json_rows(selection: Selection) -> None:
    keys = [json.dumps(name) for name in _distinct([column.name for column in selection.columns])]
    sys.stdout.write("[")
    for number, row in enumerate(selection.rows):
        members = ", ".join(f"{key}: {_json_cell(cell)}" for key, cell in zip(keys, row, strict=True))
        sys.stdout.write(f"{',' * bool(number)}\n  {{{members}}}")
    sys.stdout.write("\n]\n")


def _write_line(cells: Iterable[str]) -> None:
    sys.stdout.write((",".join(cells) or '""') + "\n")  # Readers skip an empty line.


def _csv_cell(cell: str | None, numeric: bool) -> str:
    if cell is None:
        return ""
    return cell if numeric and cell[-1].isdigit() else _as_text(cell)


def _as_text(text: str) -> str:
    """A CSV text cell. It is always quoted: split at semicolons, `-1,2+f()` would be one formula."""
    return '"' + _FORMULA.sub(r"\1'", visible(text)).replace('"', '""') + '"'


def _json_cell(cell: str | None) -> str:
    """A cell as valid ASCII JSON. DuckDB's keeps every digit, but is not ASCII, and has NaN and Infinity."""
    if cell is None:
        return "null"
    valid = _STRING_OR_NOT_FINITE.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], cell)
    return _NOT_PRINTABLE_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], valid)


def _distinct(names: list[str]) -> list[str]:
    """The column names made unique, so that none hides another: the second `a` becomes `a_2`."""
    keys: list[str] = []
    for name in names:
        key, number = name, 1
        while key in keys or (number > 1 and key in names):
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return keys
