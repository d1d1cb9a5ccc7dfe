"""The output of `ledger tasks`: a table of tasks, children below their parents."""

from collections import defaultdict

from rich.cells import cell_len, set_cell_size

from ledger.chain.model import TaskSummary
from ledger.render.phrases import UNREADABLE
from ledger.render.text import counted, short_id

from ..terminal import Page, clipped, local_time, one_line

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
        page.line(
            f"{counted(len(tasks), 'task')}, {counted(late, 'late result')}",
            f", {waiting:,} waiting for a verdict" * bool(late),
            ".",
        )


def _table(page: Page, rows: list[tuple[int, TaskSummary]]) -> None:
    header = ("TASK", "STARTED", "AGENT", "STATUS", "LATE")
    cells = [_cells(page, depth, task) for depth, task in rows]
    widths = [max(map(cell_len, column)) + 2 for column in zip(header, *cells, strict=True)]
    room = max(page.width - sum(widths), 8)
    page.line(("".join(map(set_cell_size, header, widths)) + clipped("ABOUT", room), "dim"))
    for (_, task), row in zip(rows, cells, strict=True):
        *plain, late = map(set_cell_size, row, widths)
        about = _about(task, full=page.full)
        page.line(
            *plain,
            (late, "bold red" * bool(task.unreconciled)),
            about if page.full else clipped(about, room),
        )


def _about(task: TaskSummary, *, full: bool) -> str:
    """The ABOUT cell: the title or the purpose if there is one, else the first instructions."""
    first = task.instructions if task.instructions is not None else UNREADABLE[task.instructions_state]
    if not (name := task.title or task.purpose):
        return first
    return f"{name}: {first}" if full else name


def _cells(page: Page, depth: int, task: TaskSummary) -> tuple[str, ...]:
    indent = " " * (min(depth, _DEEPEST_INDENT) - 1) + "└ " if depth else ""
    agent = task.agent or "unknown"
    return (
        short_id(task.task),
        local_time(task.started_at),
        indent + (one_line(agent) if page.full else clipped(agent, _AGENT_WIDTH - len(indent))),
        task.status,
        str(task.late_results or ""),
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
