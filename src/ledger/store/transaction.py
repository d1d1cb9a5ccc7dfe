"""Several appends and look-ups that are stored together or not at all."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ledger.errors import InvalidEvent
from ledger.redaction.filter import ContentFilter
from ledger.store import cursors
from ledger.store.appending import Appender, Draft
from ledger.store.connections import Connection
from ledger.store.outcomes import Appended
from ledger.store.snapshot import Snapshot, evidence_digest

ADD_EVIDENCE = "INSERT INTO evidence (digest, data) VALUES (?, ?) ON CONFLICT DO NOTHING"


class Transaction(Snapshot):
    """A snapshot that holds the write lock, and sees its own appends."""

    def __init__(self, connection: Connection, content_filter: ContentFilter) -> None:
        super().__init__(connection)
        self.content_filter = content_filter

    def append(self, drafts: Sequence[Draft], *, writer: str) -> list[Appended]:
        """Store all of these or, if one is rejected, none. The transaction goes on either way."""
        with self.savepoint():
            return self.appender().add_all(drafts, writer)

    def appender(self) -> Appender:
        """An `Appender` for adding entries one by one. Flush it before anything else reads or appends."""
        return Appender(self._connection)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Undoes the block's writes if it raises InvalidEvent."""
        self._connection.execute("SAVEPOINT batch")
        try:
            yield
        except InvalidEvent:
            self._connection.execute("ROLLBACK TO SAVEPOINT batch")
            self._connection.execute("RELEASE SAVEPOINT batch")
            raise
        self._connection.execute("RELEASE SAVEPOINT batch")

    def save_cursor(self, log: str, cursor: cursors.ImportCursor) -> None:
        cursors.save(self._connection, log, cursor, cursors.ImportedIds.of(()))

    def add_evidence(self, redacted: bytes) -> None:
        """Store redacted evidence. Append an `evidence.kept` for it in the same transaction."""
        self._connection.execute(ADD_EVIDENCE, (evidence_digest(redacted), zlib.compress(redacted, 3)))
