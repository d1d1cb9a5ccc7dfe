"""Copies a whole log, from one consistent view, between SQLite files and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Boolean, insert, select

from ledger.errors import StorageError
from ledger.store import schema
from ledger.store.connections import Connection
from ledger.store.database import Database
from ledger.store.opening import open_database, open_postgres
from ledger.store.sqlite import FILE_NAME, Sqlite, connect
from ledger.store.tables import metadata

_ROWS_PER_BATCH = 500


def copy_to_folder(home: Path, url: str | None, folder: Path) -> None:
    """Copy the log into a fresh SQLite file, which has none of the old file's overwritten pages."""
    path = folder / FILE_NAME
    path.touch(mode=0o600)
    with closing(open_database(home, url)) as database, _translating_errors(database):
        if url:
            with closing(connect(path)) as copy:
                copy_from_postgres(database, copy)
        else:
            with database.reading(), closing(connect(home / FILE_NAME)) as source:
                # As bytes, since a path need not be UTF-8.
                source.execute("VACUUM INTO CAST(? AS TEXT)", (bytes(path.absolute()),))
        with closing(connect(path)) as copy:
            copy.execute("PRAGMA journal_mode = WAL")


def copy_from_postgres(database: Database[Any], empty: Connection) -> None:
    with database.reading() as source, _translating_errors(database):
        empty.execute("BEGIN")
        schema.create_in_sqlite(empty)
        _copy_tables(source, empty)
        empty.execute("COMMIT")


def copy_to_postgres(folder: Path, url: str) -> str:
    """Copy a folder's log into an empty PostgreSQL database, atomically. Returns its name."""
    with (
        closing(Sqlite(folder)) as file,
        closing(open_postgres(url)) as server,
        file.reading() as source,
        server.writing() as target,
    ):
        for table in sorted(metadata.tables.keys() - {"head"}):
            if target.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone():
                raise StorageError(f"{server.name} holds a ledger, and a restore overwrites nothing")
        _copy_tables(source, target)
    return server.name


def _copy_tables(source: Connection, target: Connection) -> None:
    size, frontier, erasures = source.execute("SELECT size, frontier, erasures FROM head").fetchone()
    if size:
        target.execute("UPDATE head SET size = ?, frontier = ?, erasures = ?", (size, frontier, erasures))
    for table in (table for table in metadata.sorted_tables if table.name != "head"):
        flags = [isinstance(column.type, Boolean) for column in table.columns]  # SQLite has only numbers.
        rows = source.stream(schema.sql(select(table).order_by(*table.primary_key)))
        if any(flags):
            rows = (
                [bool(value) if flag else value for flag, value in zip(flags, row, strict=True)]
                for row in rows
            )
        while batch := list(islice(rows, _ROWS_PER_BATCH)):
            target.executemany(schema.sql(insert(table)), batch)


@contextmanager
def _translating_errors(database: Database[Any]) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StorageError(f"cannot copy {database.name}: {error}") from error
