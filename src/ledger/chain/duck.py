"""Opens DuckDB with the schema and macros of queries/schema/, and turns its results into rows."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import duckdb

from ledger.chain import runtime_facts
from ledger.chain.queries import query
from ledger.text import escape_surrogates

Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",  # Spilling would leave recorded text in files that nobody knows of.
}


def connect(**config: Any) -> Connection:
    """An in-memory connection with the macros and an empty `events` table."""
    connection = duckdb.connect(config={**_CONFIG, **config})
    connection.execute("SET enable_progress_bar = false")
    connection.execute(query("schema/events"))
    connection.execute(query("schema/macros"))
    connection.execute(query("schema/paths"))
    runtime_facts.define_macros(connection)
    return connection


def columns_of_events(connection: Connection) -> dict[str, str]:
    return {name: kind for name, kind, *_ in connection.execute("DESCRIBE events").fetchall()}


def execute(
    connection: Connection, statement: str, parameters: Mapping[str, object] | None = None
) -> Connection:
    return connection.execute(
        statement, {name: _as_parameter(value) for name, value in (parameters or {}).items()}
    )


def rows(connection: Connection, statement: str, parameters: Mapping[str, object] | None = None) -> list[Row]:
    cursor = execute(connection, statement, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, map(_with_zone, row), strict=True)) for row in cursor.fetchall()]


def with_zones(row: Row) -> Row:
    return {name: _with_zone(value) for name, value in row.items()}


def _as_parameter(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None)
    return escape_surrogates(value) if isinstance(value, str) else value


def _with_zone(value: object) -> object:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) and not value.tzinfo else value
