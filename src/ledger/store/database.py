"""What keeps a log: a SQLite file, or PostgreSQL."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from ledger.errors import StorageError
from ledger.store import migrations
from ledger.store.connections import Connection
from ledger.store.forking import SharedConnection

C = TypeVar("C", bound=Connection)


class Unreachable(StorageError):
    """The server is away, or refuses. That says nothing about what it holds."""


class Database(SharedConnection[C]):
    name: str
    """Where it is, for messages. It holds no password."""

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view. It neither waits for writers nor holds them up, and creates no ledger."""
        with self._lock, self._explained("read"):
            if self._open is None and self.exists():
                self._migrate()
            with self._view() as connection:
                yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, one writer at a time, and durable when the block ends."""
        with self._lock, self._explained("write"), self._change() as connection:
            migrations.upgrade(connection, self.name)  # This also notices a later version's migration.
            yield connection

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def scrub(self) -> bool:
        """Take what was overwritten out of the database's files. False if a reader still holds it."""

    def check_may_scrub(self) -> None:
        """Raises where an erasure could be recorded, but not finished."""

    def bytes_elsewhere(self) -> int:
        return 0

    def _migrate(self) -> None:
        with self._view() as connection:
            is_current = migrations.is_current(connection, self.name)
        if not is_current:
            with self.writing():
                pass

    @abstractmethod
    def _view(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def _change(self) -> AbstractContextManager[Connection]:
        """Creates the ledger if there is none."""

    @abstractmethod
    def _explained(self, action: str) -> AbstractContextManager[None]:
        """Turns the driver's errors into StorageError."""
