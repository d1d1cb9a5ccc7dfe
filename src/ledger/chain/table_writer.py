"""Inserts rows from Python into a DuckDB table."""

import json
from typing import Self

import orjson

from ledger.chain.duck import Connection

_BYTES_PER_STATEMENT = 4 * 1024 * 1024


class TableWriter:
    """Inserts rows in batches of JSON Lines, which is far quicker than passing each value."""

    def __init__(self, connection: Connection, name: str) -> None:
        table = connection.table(name)
        self._connection, self._columns = connection, table.columns
        shape = json.dumps(dict(zip(table.columns, map(str, table.types), strict=True)))
        lines = "SELECT unnest(string_split(?::VARCHAR, chr(10))) AS line"
        self._insert = f"INSERT INTO {name} SELECT unnest(from_json(line, '{shape}')) FROM ({lines})"
        self._batch = bytearray()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            self._flush()

    def add(self, *values: object) -> None:
        """Add a row, with a value for each column."""
        row = dict(zip(self._columns, values, strict=True))
        self._batch += orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
        if len(self._batch) >= _BYTES_PER_STATEMENT:
            self._flush()

    def _flush(self) -> None:
        if self._batch:
            self._connection.execute(self._insert, [self._batch[:-1].decode()])
            self._batch.clear()
