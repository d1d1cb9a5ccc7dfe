"""Remembers what each destination has been sent. It holds only ids; if it is lost, all is sent again."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import NamedTuple

from ledger.errors import StorageError
from ledger.files import locked
from ledger.ids import digest
from ledger.store import Log

_TABLES = """
CREATE TABLE IF NOT EXISTS sent (task TEXT, span TEXT, trace TEXT, PRIMARY KEY (task, span)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mark (name TEXT PRIMARY KEY, size INTEGER, leaf BLOB, time TEXT);
"""


class Attempt(NamedTuple):
    """The inputs of one round of sending. Repeating it gives the same spans."""

    end: int
    quiet_since: datetime | None
    """An unfinished span is held back if its family has an entry after this time. With None, none is."""


class Progress:
    """One destination's SQLite file: the spans sent, the cursor, and any unfinished attempt."""

    def __init__(self, log: Log, connection: sqlite3.Connection) -> None:
        self._log, self._connection = log, connection

    def sent(self, tasks: Iterable[str]) -> dict[str, str]:
        """The trace of each span of these tasks that was sent."""
        of_task = "SELECT span, trace FROM sent WHERE task = ?"
        return dict(row for task in tasks for row in self._connection.execute(of_task, (task,)))

    def add(self, spans: Iterable[tuple[str, str, str]]) -> None:
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO sent VALUES (?, ?, ?)", spans)

    @property
    def cursor(self) -> int:
        """Every entry before this position was sent."""
        mark = self._mark("cursor")
        return mark.end if mark else 0

    def move_cursor(self, position: int) -> None:
        self._set("cursor", Attempt(position, None))

    @property
    def unanswered(self) -> Attempt | None:
        """A round that did not finish. The destination may have received some of it."""
        return self._mark("attempt")

    def begin(self, attempt: Attempt) -> None:
        self._set("attempt", attempt)

    def finish(self) -> None:
        with self._connection:
            self._connection.execute("DELETE FROM mark WHERE name = 'attempt'")

    def forget(self) -> None:
        self._connection.executescript("BEGIN; DELETE FROM sent; DELETE FROM mark; COMMIT")

    def _mark(self, name: str) -> Attempt | None:
        row = self._connection.execute("SELECT size, leaf, time FROM mark WHERE name = ?", (name,)).fetchone()
        # After a restore from a backup, the same position may hold another entry.
        if row is None or row[1] != self._last_leaf(row[0]):
            return None
        return Attempt(row[0], row[2] and datetime.fromisoformat(row[2]))

    def _set(self, name: str, mark: Attempt) -> None:
        values = (
            name,
            mark.end,
            self._last_leaf(mark.end),
            mark.quiet_since and mark.quiet_since.isoformat(),
        )
        with self._connection:
            self._connection.execute("REPLACE INTO mark VALUES (?, ?, ?, ?)", values)

    def _last_leaf(self, size: int) -> bytes:
        with self._log.snapshot() as snapshot:
            return snapshot.at(size - 1).leaf if 0 < size <= snapshot.frontier().size else b""


@contextmanager
def progress_to(log: Log, protocol: str, endpoint: str) -> Iterator[Progress]:
    """Open a destination's progress under a lock, so that exports to it run one at a time."""
    path = log.home / "exports" / f"{digest([protocol, endpoint])}.db"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with locked(path.with_suffix(".lock")):
        path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(path)) as connection:
                connection.executescript(_TABLES)
                yield Progress(log, connection)
        except sqlite3.Error as error:
            raise StorageError(f"cannot use {path}: {error}. Without it, all is sent again.") from None
