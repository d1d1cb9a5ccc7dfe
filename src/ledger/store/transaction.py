"""Several appends and look-ups that are stored together or not at all."""

from collections.abc import Sequence

from ledger.events.screening import Screen
from ledger.store.appending import Appended, Appender, Draft, Rejected
from ledger.store.connections import Connection
from ledger.store.snapshot import Snapshot


class Transaction(Snapshot):
    def __init__(self, connection: Connection, screen: Screen) -> None:
        super().__init__(connection)
        self.screen = screen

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
