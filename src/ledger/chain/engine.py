"""Runs the views over the records of one task tree, in a time that does not depend on the log's size."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ledger.chain.queries import in_dependency_order, query
from ledger.store import Record
from ledger.store.forking import SharedConnection

if TYPE_CHECKING:
    from ledger.chain import duck

Questions = tuple[str, ...]


class Engine(SharedConnection["duck.Connection"]):
    """A DuckDB connection that runs queries over a few records, as cached prepared statements.

    On so few rows, planning takes most of the time. DuckDB plans again any statement that reads a table, or
    gives a parameter to a macro or a table function. So the events come as a plain parameter, and all views
    and queries form one statement. DuckDB is not loaded until the first question.
    """

    def ask(
        self,
        questions: Questions,
        records: Iterable[Record],
        parameters: Mapping[str, object] | None = None,
        *,
        require_human_verdict: bool = False,
    ) -> list[list[duck.Row]]:
        """Run each query over the records, and return its rows. The content of tool calls is left out."""
        from ledger.chain import duck
        from ledger.chain.event_rows import EventRows

        with self._lock:
            connection = self._connection()
            duck.interrupt_on_cancel(connection)
            event_rows = EventRows(self._columns)
            lines = event_rows.lines(records, with_calls_content=False)
            connection.execute("SET VARIABLE lines = ?", ["\n".join(lines)])
            for name, value in (parameters or {}).items():
                duck.execute(connection, f"SET VARIABLE {name} = $value", {"value": value})
            arguments = ", ".join(
                f"{name} := getvariable('{name}')" for name in ("lines", *(parameters or ()))
            )
            connection.execute(f"SET VARIABLE require_human_verdict = {require_human_verdict}")
            plan = self._plan(questions, require_human_verdict, event_rows.rows_from("$lines"))
            try:
                (answers,) = duck.execute(connection, f"EXECUTE {plan}({arguments})").fetchall()
            finally:
                connection.execute("RESET VARIABLE lines")
        return [[event_rows.restore(duck.with_zones(row)) for row in rows or ()] for rows in answers]

    def _plan(self, questions: Questions, require_human_verdict: bool, events: str) -> str:
        """A plan keeps the value that a variable had when it was made, so each value has its own."""
        key = questions, require_human_verdict
        if key not in self._plans:
            steps = {"events": events}
            steps |= {view: query(f"views/{view}") for view in in_dependency_order("views")}
            views = ", ".join(f"{name} AS MATERIALIZED ({sql}\n)" for name, sql in steps.items())
            # With one thread, a list keeps the order of its rows.
            answers = ", ".join(f"(SELECT list(answer) FROM ({sql}\n) AS answer)" for sql in questions)
            name = f"plan_{len(self._plans)}"
            self._connection().execute(f"PREPARE {name} AS WITH {views} SELECT {answers}")
            self._plans[key] = name
        return self._plans[key]

    def _connect(self) -> duck.Connection:
        from ledger.chain import duck

        connection = duck.connect(threads=1)
        self._columns = duck.columns_of_events(connection)
        self._plans: dict[tuple[Questions, bool], str] = {}
        return connection
