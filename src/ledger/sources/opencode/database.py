"""Queries opencode's SQLite file without writing to it, blocking it, or touching its credentials."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ledger.sources.reader import FileState
from ledger.sources.records import Unreadable

_READABLE_TABLES = {"session", "event", "message", "part", "sqlite_master"}
_WAL_HEADER_BYTES = 32
_ATTEMPTS = 5


def query(path: Path, sql: str, *parameters: object) -> Sequence[Any]:
    """All rows, with text as bytes. The connection is closed at once, so that it holds up no checkpoint."""
    for _ in range(_ATTEMPTS):
        before, (options, takes_locks) = FileState.of(path), _way_to_open(path)
        try:
            rows = _fetch(path, options, sql, parameters)
        except sqlite3.Error as error:
            if (before, options) == (FileState.of(path), _way_to_open(path)[0]):
                raise Unreadable(path, None, f"cannot be read as opencode's database: {error}") from None
        else:
            if takes_locks or FileState.of(path) == before:
                return rows
    raise Unreadable(path, None, "changed whenever it was read; the next import tries again")


def _way_to_open(path: Path) -> tuple[str, bool]:
    """The URI options that create no file beside it, and whether SQLite then guards against a writer.

    With `mode=ro` alone, SQLite would create the `-wal` and `-shm` files, or fail in a read-only folder.
    """
    wal, index, journal = (Path(f"{path}-{suffix}") for suffix in ("wal", "shm", "journal"))
    if journal.exists() or (wal.exists() and index.exists()):
        return "readonly_shm=1", True
    if wal.exists() and wal.stat().st_size > _WAL_HEADER_BYTES:  # A copy, whose newest rows are in there.
        return "vfs=unix-none", False
    return "immutable=1", False


def _fetch(path: Path, options: str, sql: str, parameters: Sequence[object]) -> Sequence[Any]:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&{options}", uri=True)) as connection:
        if "unix-none" in options:  # This keeps the WAL's index in memory. That VFS takes no lock.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.text_factory = bytes
        connection.set_authorizer(_authorize)
        return connection.execute(sql, parameters).fetchall()


def _authorize(action: int, table: str | None, *_: object) -> int:
    is_barred = action == sqlite3.SQLITE_READ and table not in _READABLE_TABLES
    return sqlite3.SQLITE_DENY if is_barred else sqlite3.SQLITE_OK
