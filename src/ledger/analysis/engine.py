"""Feeds records to an in-memory DuckDB, and builds the views of queries/ over them."""

import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any

import duckdb
import orjson

from ledger.events.lines import KINDS
from ledger.store import Record

Row = dict[str, Any]

# Each rests only on those before it.
VIEWS = (
    "timeline",
    "spawns",
    "tasks",
    "revisions",
    "tool_calls",
    "links",
    "deliveries",
    "arrivals",
    "bounds",
    "verdicts",
    "chains",
    "results",
)

_ROWS_PER_STATEMENT = 10_000
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",  # Spilling would leave recorded text in files that nobody knows of.
    "threads": 1,  # A pool gains nothing on one family's rows, and does not survive a fork.
}


class Engine:
    """Keeps its connection between questions, since a new one costs more than a trace."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._process = os.getpid()
        self._turn = threading.Lock()
        self._connection: duckdb.DuckDBPyConnection | None = None

    @contextmanager
    def over(self, records: Iterable[Record]) -> Iterator["Views"]:
        if self._process != os.getpid():
            self._start()
        with self._turn:
            connection = self._connection = self._connection or _connect()
            connection.begin()
            try:
                _feed(connection, records)
                # As tables, each view is planned and computed once, however many others use it.
                for view in VIEWS:
                    connection.execute(f"CREATE TABLE {view} AS {query(f'views/{view}')}")
                yield Views(connection)
            finally:
                connection.rollback()

    def close(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
                self._connection = None


class Views:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def rows(self, statement: str, parameters: Mapping[str, object] | None = None) -> list[Row]:
        cursor = self._connection.execute(statement, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, map(_with_zone, row), strict=True)) for row in cursor.fetchall()]


@cache
def query(name: str) -> str:
    return files("ledger_queries").joinpath(f"{name}.sql").read_text(encoding="utf-8")


def _connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config=_CONFIG)
    connection.execute("SET enable_progress_bar = false")
    connection.execute(query("events"))
    connection.execute(query("macros"))
    return connection


def _feed(connection: duckdb.DuckDBPyConnection, records: Iterable[Record]) -> None:
    """One parameter of JSON Lines is a hundred times as fast as a parameter for each value."""
    columns = {name: kind for name, kind, *_ in connection.execute("DESCRIBE events").fetchall()}
    shape = json.dumps(columns).replace("'", "''")
    statement = f"INSERT INTO events SELECT unnest(from_json(line, '{shape}')) FROM unnest(string_split(?, chr(10))) t(line)"
    lines = (_as_line(record, columns) for record in records if record.entry["kind"] in KINDS)
    while batch := list(islice(lines, _ROWS_PER_STATEMENT)):
        connection.execute(statement, ["\n".join(batch)])


def _as_line(record: Record, columns: Mapping[str, str]) -> str:
    fields = record.entry if record.entry["kind"].startswith("tool.") else record.fields
    row = {name: value for name, value in fields.items() if name in columns}
    row |= {"position": record.position, "erased": record.content_state == "erased"}
    try:
        return orjson.dumps(row).decode()
    except TypeError:  # One lone surrogate would fail the whole query. The log keeps the original.
        return json.dumps(row, ensure_ascii=False).encode(errors="replace").decode()


def _with_zone(value: object) -> object:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
