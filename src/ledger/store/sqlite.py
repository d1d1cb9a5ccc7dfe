"""The SQLite file: who may read it, which format it has, and how threads and processes share it."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from ledger.errors import DamagedLog, StorageError
from ledger.files import locked, sync_folder
from ledger.store import cancellation, migrations
from ledger.store.database import Database
from ledger.store.mounts import warn_if_on_network

FILE_NAME = "ledger.db"

# Writers queue on the file lock. SQLite's own wait is only for its brief recovery and clean-up locks.
_BUSY_SECONDS = 60
# Writers wait while an erasure waits for readers. So its first tries are short, and later ones longer.
_READER_MILLISECONDS = (200, 400, 800, 1600, 3200, 4600, 4600, 4600)
_CANNOT_CREATE = {sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY}
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CANNOT_GROW = {sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE}


class SqliteConnection(sqlite3.Connection):
    """A sqlite3 connection with `stream`. SQLite's cursors are lazy already."""

    stream = sqlite3.Connection.execute


class Sqlite(Database[SqliteConnection]):
    """A log in a SQLite file in the ledger's folder."""

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.home = home
        self.path = home / FILE_NAME
        self.name, self._lock_file = str(self.path), home / "lock"

    def scrub(self) -> bool:
        with self._lock, self._translating_errors("clean"), self._write_lock():
            # Unlike `secure_delete` alone, this also reaches the copies that page splits left behind.
            self._connection().executescript("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")
        return any(map(self._truncate_wal, _READER_MILLISECONDS))

    def _truncate_wal(self, milliseconds: int) -> bool:
        time.sleep(0.01)  # Lets the writers go first that queued during the last attempt.
        with self._lock, self._translating_errors("clean"), self._write_lock():
            connection = self._connection()
            connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
            try:
                busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                connection.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
            return not busy

    def exists(self) -> bool:
        try:
            self.path.stat()
        except FileNotFoundError:
            return False
        return True

    def _read_transaction(self) -> AbstractContextManager[SqliteConnection]:
        if self._open is None and not self.exists():
            return closing(empty_ledger())
        return _transaction(self._connection(), "BEGIN")

    @contextmanager
    def _write_transaction(self) -> Iterator[SqliteConnection]:
        connection = self._connection()
        with self._write_lock(), _transaction(connection, "BEGIN IMMEDIATE"):
            yield connection

    def _connect(self) -> SqliteConnection:
        warn_if_on_network(self.path)
        if not self.exists():
            self._create()
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(closing(connect(self.path)))
            self._refuse_other_files(connection)
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync alone stops at the drive's cache.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA temp_store = MEMORY")  # Else a savepoint copies pages to a file.
            connection.execute("PRAGMA cache_size = -16000")  # In KiB. A batch that spills is written twice.
            on_failure.pop_all()
            return connection

    def _refuse_other_files(self, connection: SqliteConnection) -> None:
        try:
            migrations.is_current(connection, self.name)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise
            raise StorageError(f"{self.name} is not a ledger: it has no format version") from None

    def _create(self) -> None:
        """Build the file under another name, so that nobody ever opens half a ledger."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._write_lock():
            if not self.exists():
                draft = self.path.with_suffix(".new")
                draft.unlink(missing_ok=True)
                draft.touch(mode=0o600)  # SQLite gives its side files the same mode.
                with closing(connect(draft)) as connection:
                    with _transaction(connection, "BEGIN"):
                        _create_tables(connection)
                    connection.execute("PRAGMA journal_mode = WAL")
                draft.rename(self.path)
                sync_folder(self.home)
                sync_folder(self.home.parent)

    def _write_lock(self) -> AbstractContextManager[None]:
        """The file lock that serialises writers. It also covers the WAL checkpoint of a commit.

        Before SQLite 3.51.3, a checkpoint during another connection's write can lose that commit.
        """
        return locked(self._lock_file)

    @contextmanager
    def _translating_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except (FileExistsError, NotADirectoryError) as error:
            raise StorageError(f"cannot {action} the ledger: {self.home} is not a folder") from error
        except (sqlite3.Error, OSError) as error:
            is_damage = getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED
            raise (DamagedLog if is_damage else StorageError)(
                f"cannot {action} the ledger in {self.home}: {self._cause(error)}"
            ) from error

    def _cause(self, error: sqlite3.Error | OSError) -> str:
        """The error in words. SQLite's own name neither a read-only folder nor every full disk."""
        code = getattr(error, "sqlite_errorcode", 0)
        if code & 0xFF in _CANNOT_CREATE and not os.access(self.home, os.W_OK):
            return "the folder is read-only, and SQLite needs to write there even to read"
        if code in _CANNOT_GROW:
            return f"{error}; the disk may be full, or a quota or a limit on file size reached"
        return str(getattr(error, "strerror", None) or error)


def connect(path: Path | str) -> SqliteConnection:
    return sqlite3.connect(
        path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=SqliteConnection
    )


def _create_tables(connection: SqliteConnection) -> None:
    from ledger.store import schema

    schema.create_in_sqlite(connection)


def empty_ledger() -> SqliteConnection:
    connection = connect(":memory:")
    _create_tables(connection)
    return connection


@contextmanager
def _transaction(connection: SqliteConnection, begin: str) -> Iterator[SqliteConnection]:
    try:
        connection.execute(begin)
        with cancellation.interrupting(connection):
            yield connection
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
