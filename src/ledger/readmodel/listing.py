"""Lists tasks."""

from collections.abc import Iterable
from dataclasses import fields
from functools import partial
from typing import Any

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.chain.summary import TaskSummary
from ledger.entry_fields import from_microseconds
from ledger.readmodel.model import ReadModel, read
from ledger.store import Log

_NAMES = [field.name for field in fields(TaskSummary)]
COLUMNS = ", ".join(_NAMES)
ORDER = "coalesce(started_at, recorded_at) NULLS LAST, task"
_TASKS = f"""
    SELECT {COLUMNS} FROM scope JOIN tasks USING (task)
    WHERE active AND (NOT ? OR late_results > 0)
    ORDER BY {ORDER}
"""
_PROJECTS = (
    "SELECT own.task, own.project, top.project FROM tasks AS own LEFT JOIN tasks AS top ON top.task = own.top"
)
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


def projects_of(log: Log, engine: Engine, related_to: str | None = None) -> dict[str, list[str]]:
    """Each task's project and that of its top task, as far as they are known: for all, or for one family."""

    def projects(model: ReadModel) -> dict[str, list[str]]:
        if related_to is None:
            model.refresh()
            rows = model.rows(_PROJECTS)
        else:
            model.refresh_some([related_to])
            rows = model.rows(
                f"{_PROJECTS} WHERE own.top = (SELECT top FROM tasks WHERE task = ?)", related_to
            )
        return {task: list(filter(None, folders)) for task, *folders in rows}

    return read(log, engine, projects)


def tasks_in(model: ReadModel, scope: Scope, *, late: bool = False) -> list[TaskSummary]:
    model.refresh()
    model.fill_scope(scope)
    return list(map(summary_of, model.rows(_TASKS, late)))


def summary_of(columns: Iterable[Any]) -> TaskSummary:
    """A summary from the values of `COLUMNS`."""
    values = dict(zip(_NAMES, columns, strict=True))
    values["started_at"] = from_microseconds(values["started_at"])
    return TaskSummary(**values)
