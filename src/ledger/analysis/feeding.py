"""Copies records into DuckDB's `events` table."""

import json
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import duckdb
import orjson

from ledger.events.lines import KINDS
from ledger.store import Record

_ROWS_PER_STATEMENT = 10_000


class Feed:
    """One lone surrogate would fail a whole query, so DuckDB gets such text escaped. `restore` undoes it."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._columns = {name: kind for name, kind, *_ in connection.execute("DESCRIBE events").fetchall()}
        self._originals: dict[str, str] = {}

    def add(self, records: Iterable[Record]) -> None:
        """One parameter of JSON Lines is a hundred times as fast as a parameter for each value."""
        rows = f"SELECT unnest(from_json(line, '{json.dumps(self._columns)}'))"
        statement = f"INSERT INTO events {rows} FROM unnest(string_split(?, chr(10))) AS given(line)"
        lines = (self._as_line(record) for record in records if record.entry["kind"] in KINDS)
        while batch := list(islice(lines, _ROWS_PER_STATEMENT)):
            self._connection.execute(statement, ["\n".join(batch)])

    def restore(self, value: Any) -> Any:
        return _map_text(value, lambda text: self._originals.get(text, text)) if self._originals else value

    def _as_line(self, record: Record) -> str:
        fields = record.entry if record.entry["kind"].startswith("tool.") else record.fields
        row = {name: value for name, value in fields.items() if name in self._columns}
        row |= {"position": record.position, "erased": record.content_state == "erased"}
        try:
            return orjson.dumps(row).decode()
        except TypeError:
            return orjson.dumps(_map_text(row, self._remember)).decode()

    def _remember(self, text: str) -> str:
        self._originals[escaped(text)] = text
        return escaped(text)


def escaped(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _map_text(member, change) for name, member in value.items()}
    if isinstance(value, list):
        return [_map_text(member, change) for member in value]
    return change(value) if isinstance(value, str) else value
