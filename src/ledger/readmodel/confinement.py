"""`ConfinedModel`: the read model as a token for some projects sees it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.chain.engine import Engine
from ledger.readmodel.database import among
from ledger.readmodel.model import ReadModel
from ledger.store import Log

_TABLES = """
    SELECT tables.name, max(columns.name = 'task')
    FROM main.sqlite_master AS tables, pragma_table_info(tables.name, 'main') AS columns
    WHERE tables.type = 'table' AND columns.name IN ('task', 'top')
    GROUP BY tables.name
"""


class ConfinedModel(ReadModel):
    """A temporary view stands in for each table, with only the rows of the log's `tasks`."""

    def __init__(
        self, connection: sqlite3.Connection, path: Path | None, log: Log, policy: str, engine: Engine
    ) -> None:
        super().__init__(connection, path, log.whole, policy, engine)
        self._confined, self._tasks = log, log.tasks or frozenset()
        self._columns = {table: "task" if has_task else "top" for table, has_task in self.rows(_TABLES)}
        self._screened_at: int | None = None
        self.execute("CREATE TEMP TABLE shown (task TEXT PRIMARY KEY) WITHOUT ROWID")
        self.execute("CREATE TEMP TABLE hidden_findings (finding TEXT PRIMARY KEY) WITHOUT ROWID")
        self.execute("INSERT INTO shown SELECT value FROM json_each(?)", among(self._tasks))
        self._confine()

    @contextmanager
    def unconfined(self) -> Iterator[None]:
        if self.log is not self._confined:
            yield
            return
        self.log = self._confined.whole
        for table in self._columns:
            self.execute(f"DROP VIEW temp.{table}")
        try:
            yield
        finally:
            self._confine()

    def _confine(self) -> None:
        if self._screened_at != self.connection.total_changes:
            self._screen_findings()
        for table, column in self._columns.items():
            shown = f"{column} IN shown" + " AND finding NOT IN hidden_findings" * (table == "findings")
            self.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE {shown}")
        self.log = self._confined

    def _screen_findings(self) -> None:
        """Hide the findings that cite another project's entry, since they quote from it."""
        rows = self.rows("SELECT finding, entries FROM findings WHERE task IN shown")
        cited = {finding: json.loads(entries) for finding, entries in rows}
        with self.log.snapshot() as log:
            tasks = log.tasks_at(position for entries in cited.values() for position in entries)
        hidden = (
            finding for finding, entries in cited.items() if not self._tasks >= {*map(tasks.get, entries)}
        )
        self.execute("INSERT OR IGNORE INTO hidden_findings SELECT value FROM json_each(?)", among(hidden))
        self._screened_at = self.connection.total_changes
