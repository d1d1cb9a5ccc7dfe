"""Several appends and look-ups that are stored together or not at all."""

import zlib
from collections.abc import Sequence

from sqlalchemy.dialects.sqlite import insert

from ledger.redaction.filter import ContentFilter
from ledger.store import cursors
from ledger.store.appending import Appended, Appender, Draft, Rejected
from ledger.store.connections import Connection
from ledger.store.schema import sql
from ledger.store.snapshot import Snapshot, evidence_digest
from ledger.store.tables import Evidence

ADD_EVIDENCE = sql(insert(Evidence).on_conflict_do_nothing())


class Transaction(Snapshot):
    def __init__(self, connection: Connection, content_filter: ContentFilter) -> None:
        super().__init__(connection)
        self.content_filter = content_filter

    def append(self, drafts: Sequence[Draft], *, writer: str) -> list[Appended]:
        """If one is rejected, none of these is stored, and the transaction goes on."""
        self._execute("SAVEPOINT batch")
        try:
            outcomes = Appender(self._connection, writer).add_all(drafts, compare_known=False)
        except Rejected:
            self._execute("ROLLBACK TO SAVEPOINT batch")
            raise
        self._execute("RELEASE SAVEPOINT batch")
        return outcomes

    def save_cursor(self, log: str, cursor: cursors.ImportCursor) -> None:
        cursors.save(self._connection, log, cursor, set())

    def add_evidence(self, screened: bytes) -> None:
        """Only beside a new `evidence.kept` entry that names it."""
        self._execute(ADD_EVIDENCE, (evidence_digest(screened), zlib.compress(screened, 3)))
