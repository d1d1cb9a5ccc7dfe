"""Runs the views over one family's records, whatever the size of the log."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from ledger.analysis import duck
from ledger.analysis.feeding import Feed
from ledger.store import Record
from ledger.store.forking import SharedConnection


class Engine(SharedConnection[duck.Connection]):
    """Keeps its connection between questions, since a new one costs as much as a trace."""

    @contextmanager
    def over(self, records: Iterable[Record]) -> Iterator["Views"]:
        with self._turn:
            connection = self._connection()
            connection.begin()
            try:
                feed = Feed(connection)
                feed.add(records, with_calls_content=False)
                # As tables, each view is planned and computed once, however many others use it.
                for view in duck.CHAIN_VIEWS:
                    connection.execute(f"CREATE TABLE {view} AS {duck.query(f'views/{view}')}")
                yield Views(connection, feed)
            finally:
                connection.rollback()

    def _connect(self) -> duck.Connection:
        return duck.connect(threads=1)  # A pool gains nothing on so few rows.


@dataclass(frozen=True)
class Views:
    _connection: duck.Connection
    _feed: Feed

    def rows(self, statement: str, parameters: Mapping[str, object] | None = None) -> list[duck.Row]:
        return [self._feed.restore(row) for row in duck.rows(self._connection, statement, parameters)]
