"""Opens DuckDB with the schema and macros of queries/schema/, and turns its results into rows."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import duckdb

from ledger import limits
from ledger.chain import runtime_facts
from ledger.chain.queries import query
from ledger.errors import StorageError
from ledger.store import cancellation
from ledger.text import escape_surrogates

Connection = duckdb.DuckDBPyConnection
Row = dict[str, Any]

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",  # Spilling would leave recorded text in files that nobody knows of.
}
_LIMITS = {
    "max_depth": limits.MAX_DELEGATION_DEPTH,
    "max_path_bytes": limits.MAX_PATH_BYTES,
    "max_targets": limits.MAX_TARGETS,
    "max_authority_entries": limits.MAX_AUTHORITY_ENTRIES,
}


def connect(**config: Any) -> Connection:
    """An in-memory connection with the macros and an empty `events` table."""
    connection = duckdb.connect(config={**_CONFIG, **config})
    interrupt_on_cancel(connection)
    connection.execute("SET enable_progress_bar = false")
    connection.execute(query("schema/events"))
    connection.execute("".join(f"CREATE MACRO {name}() AS {limit};" for name, limit in _LIMITS.items()))
    connection.execute(query("schema/macros"))
    connection.execute(query("schema/paths"))
    runtime_facts.define_macros(connection)
    return connection


def interrupt_on_cancel(connection: Connection) -> None:
    """Have the connection's queries interrupted if the current work is cancelled."""
    cancellation.check()
    cancellation.on_cancel(connection, _interrupt)


def columns_of_events(connection: Connection) -> dict[str, str]:
    return {name: kind for name, kind, *_ in connection.execute("DESCRIBE events").fetchall()}


def execute(
    connection: Connection, statement: str, parameters: Mapping[str, object] | None = None
) -> Connection:
    cancellation.check()
    try:
        return connection.execute(
            statement, {name: _as_parameter(value) for name, value in (parameters or {}).items()}
        )
    except duckdb.OutOfMemoryException:
        raise StorageError("there is not enough memory to answer this from the ledger") from None


def rows(connection: Connection, statement: str, parameters: Mapping[str, object] | None = None) -> list[Row]:
    cursor = execute(connection, statement, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, map(_with_zone, row), strict=True)) for row in cursor.fetchall()]


def with_zones(row: Row) -> Row:
    return {name: _with_zone(value) for name, value in row.items()}


def _interrupt(connection: Connection) -> None:
    with suppress(duckdb.ConnectionException):  # It is closed already.
        connection.interrupt()


def _as_parameter(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None)
    return escape_surrogates(value) if isinstance(value, str) else value


def _with_zone(value: object) -> object:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) and not value.tzinfo else value
