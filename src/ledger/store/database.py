"""The base class of the two databases that can hold a log: SQLite and PostgreSQL."""

import logging
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from ledger.errors import StorageError
from ledger.store import cancellation, migrations
from ledger.store.connections import Connection
from ledger.store.forking import SharedConnection

C = TypeVar("C", bound=Connection)

OUTCOME_UNKNOWN = "It is unknown whether the write was stored. Sending events with ids again is harmless."

logger = logging.getLogger("ledger.store")
logger.addHandler(logging.NullHandler())  # Else Python would print the warnings, even from a hook.


class Unreachable(StorageError):
    """The server is down or refuses access, which says nothing about the state of the log."""


class Database(SharedConnection[C]):
    """A log's database, with read and write transactions that migrate it when needed."""

    name: str
    """Where it is, for messages. It holds no password."""

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A read transaction. It neither waits for writers nor blocks them, and creates no ledger."""
        with self._using("read"):
            if self._open is None and self.exists():
                self._migrate()
            with self._read_transaction() as connection:
                yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A write transaction: atomic, one writer at a time, and durable when the block ends."""
        with self._using("write"), self._write_transaction() as connection:
            migrations.upgrade(connection, self.name)  # This also notices a later version's migration.
            yield connection
            cancellation.before_commit()

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def scrub(self) -> bool:
        """Take what was overwritten out of the database's files. False if a reader still holds it."""

    def check_may_scrub(self) -> None:
        """Raise if `scrub` would not work, so that no erasure is recorded that cannot be finished."""

    def bytes_elsewhere(self) -> int:
        return 0

    @contextmanager
    def _using(self, action: str) -> Iterator[None]:
        """This thread's turn on the connection, with the driver's errors translated."""
        cancellation.check()
        with self._lock, self._translating_errors(action):
            yield

    def _migrate(self) -> None:
        with self._read_transaction() as connection:
            is_current = migrations.is_current(connection, self.name)
        if not is_current:
            with self.writing():
                pass

    @abstractmethod
    def _read_transaction(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def _write_transaction(self) -> AbstractContextManager[Connection]:
        """Begin a write transaction, creating the ledger if there is none."""

    @abstractmethod
    def _translating_errors(self, action: str) -> AbstractContextManager[None]:
        """Turns the driver's errors into StorageError."""
