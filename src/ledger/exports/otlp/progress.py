"""What one destination has been sent. It holds only ids, and losing it costs only a second sending."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import NamedTuple

from ledger.errors import StorageError
from ledger.events.ids import digest
from ledger.files import locked
from ledger.store import Log

_TABLES = """
CREATE TABLE IF NOT EXISTS sent (task TEXT, span TEXT, trace TEXT, PRIMARY KEY (task, span)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mark (name TEXT PRIMARY KEY, size INTEGER, leaf BLOB, time TEXT);
"""


class Attempt(NamedTuple):
    """All that a round's spans depend on."""

    end: int
    quiet_since: datetime | None
    """What is unfinished waits, if its family has an entry after this. With None, nothing waits."""


class Progress:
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
        """A round that did not end. The destination may have some of it all the same."""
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
    """Exports to one destination take turns."""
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
