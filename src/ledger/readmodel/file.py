"""The read model's SQLite file in the cache. Use it only under the cache's lock.

After each commit its modification time is set to a fixed date. A file with any other was written by something
else, or by a process that was killed, and is discarded. `verify` finds a forgery that restores the date.
"""

import os
import sqlite3
from contextlib import suppress
from functools import cache
from pathlib import Path

from ledger.chain import queries
from ledger.chain.cache import folder_of, hash_of_code, remove

_SEALED_AT = 946_684_800  # 2000-01-01, which every file system can store.
_PAGE_BYTES = 4096
# What decides the rows, besides the queries.
_CODE = ("audit", "chain", "config", "events", "readmodel", "shell", "sources/runtimes", "store")


def path_of(home: Path, erasures: int) -> Path:
    return folder_of(home) / f"model-{erasures}-{_version()}.db"


def all_in(home: Path) -> list[Path]:
    return list(folder_of(home).glob("model-*.db"))


def is_sealed(path: Path) -> bool:
    try:
        found = path.stat()
    except FileNotFoundError:
        return False
    # SQLite notices a missing page, but reads the missing end of one as zeros.
    return found.st_mtime == _SEALED_AT and found.st_size % _PAGE_BYTES == 0


def seal(path: Path) -> None:
    with suppress(OSError):  # The cache was deleted meanwhile.
        os.utime(path, (_SEALED_AT, _SEALED_AT))


def open_file(path: Path) -> sqlite3.Connection:
    """Open the file if it is sealed. Else begin a new one, in place of any earlier model."""
    if is_sealed(path):
        return _connect(path)
    discard(path.parent)
    path.touch(mode=0o600)
    return _with_tables(_connect(path))


def open_temporary() -> sqlite3.Connection:
    return _with_tables(_connect(None))


def discard(folder: Path) -> None:
    for path in folder.glob("model-*"):
        remove(path)


def _connect(path: Path | None) -> sqlite3.Connection:
    # SQLite's own locks are not needed, and a forked child would take its parent's for held.
    name = f"{path.absolute().as_uri()}?mode=rw&nolock=1" if path else ":memory:"
    connection = sqlite3.connect(name, uri=True, isolation_level=None)
    connection.row_factory = sqlite3.Row
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")
    return connection


def _with_tables(connection: sqlite3.Connection) -> sqlite3.Connection:
    schema = queries.query("readmodel/schema")
    connection.executescript(f"PRAGMA page_size = {_PAGE_BYTES}; BEGIN; {schema} COMMIT")
    return connection


@cache
def _version() -> str:
    package = Path(__file__).parents[1]
    return hash_of_code([queries.FOLDER, *(package / name for name in _CODE)]).hex()[:32]
