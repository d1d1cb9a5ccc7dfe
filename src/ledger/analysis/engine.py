"""Feeds records to an in-memory DuckDB, and builds the views of queries/ over them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

import duckdb

from ledger.analysis.feeding import Feed, escaped
from ledger.store import Record
from ledger.store.forking import SharedConnection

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

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",  # Spilling would leave recorded text in files that nobody knows of.
    "threads": 1,  # A pool gains nothing on one family's rows.
}


class Engine(SharedConnection[duckdb.DuckDBPyConnection]):
    """Keeps its connection between questions, since a new one costs as much as a trace."""

    @contextmanager
    def over(self, records: Iterable[Record]) -> Iterator["Views"]:
        with self._turn:
            connection = self._connection()
            connection.begin()
            try:
                feed = Feed(connection)
                feed.add(records)
                # As tables, each view is planned and computed once, however many others use it.
                for view in VIEWS:
                    connection.execute(f"CREATE TABLE {view} AS {query(f'views/{view}')}")
                yield Views(connection, feed)
            finally:
                connection.rollback()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(config=_CONFIG)
        connection.execute("SET enable_progress_bar = false")
        connection.execute(query("events"))
        connection.execute(query("macros"))
        return connection


class Views:
    def __init__(self, connection: duckdb.DuckDBPyConnection, feed: Feed) -> None:
        self._connection = connection
        self._feed = feed

    def rows(self, statement: str, parameters: Mapping[str, object] | None = None) -> list[Row]:
        given = {name: _as_parameter(value) for name, value in (parameters or {}).items()}
        cursor = self._connection.execute(statement, given)
        names = [column[0] for column in cursor.description]
        rows = (dict(zip(names, map(_with_zone, row), strict=True)) for row in cursor.fetchall())
        return [self._feed.restore(row) for row in rows]


@cache
def query(name: str) -> str:
    return files("ledger_queries").joinpath(f"{name}.sql").read_text(encoding="utf-8")


def _as_parameter(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None)
    return escaped(value) if isinstance(value, str) else value


def _with_zone(value: object) -> object:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
