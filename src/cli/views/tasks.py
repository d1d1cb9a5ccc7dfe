"""The output of `ledger tasks`: a table of tasks, children below their parents."""

from collections import defaultdict

from ledger.chain.summary import TaskSummary
from ledger.render.text import UNREADABLE, counted, inline, short_id

from ..terminal import COLUMN_GAP, Page, Styled, clipped, column_width, local_time, one_line

_NEWEST_SHOWN = 100
_AGENT_WIDTH = 18
_DEEPEST_INDENT = 4


def show_tasks(tasks: list[TaskSummary], *, full: bool, filtered: bool) -> None:
    with Page(full=full) as page:
        if not tasks:
            page.line(
                "No task matches."
                if filtered
                else "The ledger has no tasks yet. Try `ledger import` or `ledger demo`."
            )
            return
        rows = _as_tree(tasks)
        hidden = 0 if full else max(len(rows) - _NEWEST_SHOWN, 0)
        _table(page, rows[hidden:])
        page.blank()
        if hidden:
            page.line(f"Not shown: {counted(hidden, 'older task')}. Use --full, or a filter.")
        late, waiting = sum(task.late_results for task in tasks), sum(task.unreconciled for task in tasks)
        unknown = sum(task.maybe_late_results for task in tasks)
        page.line(
            f"{counted(len(tasks), 'task')}, {counted(late, 'late result')}",
            f", {waiting:,} waiting for a verdict" * bool(late),
            f"; {unknown:,} may be late" * bool(unknown),
            ".",
        )


def _table(page: Page, rows: list[tuple[int, TaskSummary]]) -> None:
    header = ("TASK", "STARTED", "AGENT", "STATUS", "LATE")
    cells = [_cells(page, depth, task) for depth, task in rows]
    widths = [column_width(column) for column in zip(header, *cells, strict=True)]
    room = max(page.width - sum(widths) - COLUMN_GAP * len(widths), 8)
    lines: list[tuple[Styled, ...]] = [
        (*plain, (late, "bold red" * bool(task.unreconciled)), _about(task, room, full=page.full))
        for (_, task), (*plain, late) in zip(rows, cells, strict=True)
    ]
    page.table((*header, "ABOUT"), lines, widths)


def _about(task: TaskSummary, width: int, *, full: bool) -> str:
    """The ABOUT cell: the title or the purpose if there is one, else the first instructions."""
    first = task.instructions if task.instructions is not None else UNREADABLE[task.instructions_state]
    name = task.title or task.purpose
    if not full:
        return clipped(name or first, width)
    return f"{name}: {first}" if name else first


def _cells(page: Page, depth: int, task: TaskSummary) -> tuple[str, ...]:
    indent = " " * (min(depth, _DEEPEST_INDENT) - 1) + "└ " if depth else ""
    agent = task.agent or "unknown"
    return (
        inline(short_id(task.task)),
        local_time(task.started_at),
        indent + (one_line(agent) if page.full else clipped(agent, _AGENT_WIDTH - len(indent))),
        task.status,
        str(task.late_results or "") + "?" * bool(task.maybe_late_results),
    )


def _as_tree(tasks: list[TaskSummary]) -> list[tuple[int, TaskSummary]]:
    listed = {task.task for task in tasks}
    children = defaultdict(list)
    for task in reversed(tasks):
        children[task.parent if task.parent in listed else None].append(task)
    rows, waiting = [], [(0, task) for task in children[None]]
    while waiting:
        rows.append(waiting.pop())
        depth, task = rows[-1]
        waiting += [(depth + 1, child) for child in children[task.task]]
    return rows
