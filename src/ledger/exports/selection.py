"""Loads what an export covers, a few task families at a time, so that memory does not grow with the log."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace

from ledger.chain.duck import Row
from ledger.chain.engine import Engine
from ledger.chain.queries import query
from ledger.chain.scope import Scope, resolved
from ledger.events.originals import is_archive
from ledger.store import Log, Record

ENTRIES_AT_ONCE = 8192


@dataclass(frozen=True)
class Part:
    """A batch of whole task families, as the SQL in queries/export/ describes them. It holds no content."""

    tasks: dict[str, Row]
    events: list[Row]
    results: dict[str, Row]


class Selection:
    """The entries in a scope, among the log's first `end` entries (by default all)."""

    def __init__(self, log: Log, scope: Scope, end: int | None = None) -> None:
        self.log = log
        with log.snapshot() as snapshot:
            self.end = snapshot.frontier().size if end is None else end
            self.scope = resolved(scope, snapshot)

    def record(self, position: int) -> Record:
        with self.log.snapshot() as snapshot:
            return snapshot.at(position)

    def tops(self, start: int = 0) -> Iterator[str]:
        """The top task of each family that has an entry from `start` on, and may be in scope."""
        if self.scope.task is not None:
            with self.log.snapshot() as snapshot:
                top = snapshot.top_of(self.scope.task)
            yield from [top] if start < self.end else []
            return
        seen: set[str] = set()
        for first in range(start, self.end, ENTRIES_AT_ONCE):
            with self.log.snapshot() as snapshot:
                records = snapshot.records(first, min(first + ENTRIES_AT_ONCE, self.end))
                tasks = dict.fromkeys(record.task for record in records)
                tops = dict.fromkeys(snapshot.top_of(task) for task in tasks if not is_archive(task))
            yield from (top for top in tops if top not in seen)
            seen.update(tops)

    def parts(self, tops: Iterable[str] | None = None) -> Iterator[Part]:
        with closing(Engine()) as engine:
            for tasks in self._batches(self.tops() if tops is None else tops):
                yield self._part(engine, tasks)

    def _batches(self, tops: Iterable[str]) -> Iterator[list[str]]:
        tasks: list[str] = []
        entries = 0
        for top in tops:
            with self.log.snapshot() as snapshot:
                family = snapshot.subtree(top)
                entries += sum(map(snapshot.last_number, family))
            tasks += family
            if entries >= ENTRIES_AT_ONCE:
                yield tasks
                tasks, entries = [], 0
        if tasks:
            yield tasks

    def _part(self, engine: Engine, tasks: list[str]) -> Part:
        given = f"WITH scope AS ({query('questions/scope')}), exported AS ({query('export/tasks')})"
        parameters = asdict(self.scope) | {"below_agent": False}
        questions = tuple(
            f"{given} FROM ({query(f'export/{name}')})" for name in ("tasks", "events", "results")
        )
        exported, events, results = engine.ask(questions, self._structure(tasks), parameters)
        return Part({row["task"]: row for row in exported}, events, {row["result"]: row for row in results})

    def _structure(self, tasks: list[str]) -> Iterator[Record]:
        """The tasks' records.

        Only `task.started` keeps its payload: a scope needs the project and the person.
        """
        with self.log.snapshot() as snapshot:
            for record in (record for task in dict.fromkeys(tasks) for record in snapshot.of_task(task)):
                if record.position < self.end:
                    yield record if record.kind == "task.started" else replace(record, withheld=True)
