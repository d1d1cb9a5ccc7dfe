"""Lists tasks."""

from dataclasses import fields
from functools import partial
from typing import Any

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.chain.summary import TaskSummary
from ledger.entry_fields import from_microseconds
from ledger.readmodel.model import ReadModel, read
from ledger.store import Log

_COLUMNS = [field.name for field in fields(TaskSummary)]
_TASKS = f"""
    SELECT {", ".join(_COLUMNS)} FROM scope JOIN tasks USING (task)
    WHERE active AND (NOT ? OR late_results > 0)
    ORDER BY coalesce(started_at, recorded_at) NULLS LAST, task
"""
_MAYBE_LATE = "SELECT total(maybe_late_results) FROM scope JOIN tasks USING (task) WHERE active"


def list_tasks(log: Log, engine: Engine, scope: Scope, *, late: bool = False) -> list[TaskSummary]:
    """The tasks that were at work in the scope, oldest first."""
    return read(log, engine, partial(tasks_in, scope=scope, late=late))


def count_maybe_late(log: Log, engine: Engine, scope: Scope) -> int:
    """How many results in the scope may or may not be late."""

    def count(model: ReadModel) -> int:
        model.refresh()
        model.fill_scope(scope)
        return int(model.column(_MAYBE_LATE)[0])

    return read(log, engine, count)


def tasks_in(model: ReadModel, scope: Scope, *, late: bool = False) -> list[TaskSummary]:
    model.refresh()
    model.fill_scope(scope)
    return [_summary(**row) for row in model.rows(_TASKS, late)]


def _summary(started_at: int | None, **columns: Any) -> TaskSummary:
    return TaskSummary(started_at=from_microseconds(started_at), **columns)
