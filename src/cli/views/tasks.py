"""The output of `ledger tasks`: each top task with its facts, and its children below it."""

from collections import Counter
from textwrap import wrap

from rich.cells import cell_len

from ledger.chain.summary import TaskSummary
from ledger.readmodel.families import Concern, Member
from ledger.render.statuses import status
from ledger.render.text import UNREADABLE, counted, inline, short_id

from ..terminal import COLUMN_GAP, Page, clipped, local_time, one_line

_NEWEST_SHOWN = 100
_BELOW_SHOWN = 12
_ID_WIDTH = 8
_MARGIN = _ID_WIDTH + COLUMN_GAP
_AGENT_WIDTH = 18
_DEEPEST_INDENT = 4
_IN_STATUS: Counter[Concern] = Counter({"failed": 1})


def show_tasks(families: list[list[Member]], *, full: bool, filtered: bool) -> None:
    with Page(full=full) as page:
        if not families:
            page.row(
                "",
                "No task matches."
                if filtered
                else "The ledger has no tasks yet. Try `ledger import` or `ledger demo`.",
                indent=0,
            )
            return
        shown = [(family, family) for family in families] if full else _newest(families)
        for family, members in shown:
            page.blank()
            for member in members:
                _member(page, member)
            if hidden := len(family) - len(members):
                _note(page, f"… {counted(hidden, 'more task')}; --full shows them", "dim")
        page.blank()
        if older := _selected(families[: len(families) - len(shown)]):
            _wrapped(page, f"Not shown: {counted(len(older), 'older task')}. Use --full, or a filter.")
        _totals(page, _selected(families))


def _selected(families: list[list[Member]]) -> list[TaskSummary]:
    return [member.summary for family in families for member in family if member.selected]


def _totals(page: Page, tasks: list[TaskSummary]) -> None:
    late, waiting = sum(task.late_results for task in tasks), sum(task.unreconciled for task in tasks)
    unknown = sum(task.maybe_late_results for task in tasks)
    _wrapped(
        page,
        f"{counted(len(tasks), 'task')}, {counted(late, 'late result')}"
        + f", {waiting:,} waiting for a verdict" * bool(late)
        + f"; {unknown:,} may be late" * bool(unknown)
        + ".",
    )


def _newest(families: list[list[Member]]) -> list[tuple[list[Member], list[Member]]]:
    """The newest families that fit the limit, each with the members to show."""
    most = max(_BELOW_SHOWN, _NEWEST_SHOWN // len(families))
    shown: list[tuple[list[Member], list[Member]]] = []
    count = 0
    for family in reversed(families):
        members = _shortened(family, most)
        if shown and count + len(members) > _NEWEST_SHOWN:
            break
        shown.append((family, members))
        count += len(members)
    return shown[::-1]


def _shortened(family: list[Member], most: int) -> list[Member]:
    """The top task and `most` below it: first the way to those that need attention, then the newest."""
    if len(family) <= most + 2:
        return family
    by_task = {member.summary.task: member for member in family}
    kept = {family[0].summary.task}
    newest_first = family[::-1]
    for member in sorted(newest_first, key=lambda each: (not each.concerns["waiting"], not each.concerns)):
        way = []
        while member.summary.task not in kept:
            way.append(member.summary.task)
            member = by_task[member.summary.parent or ""]
        kept.update(way[::-1][: most + 1 - len(kept)])
        if len(kept) > most:
            break
    return [member for member in family if member.summary.task in kept]


def _member(page: Page, member: Member) -> None:
    task = member.summary
    name = inline(short_id(task.task))
    if cell_len(name) > _ID_WIDTH:  # A shortened id of this kind might not be unique.
        for piece in wrap(name, page.width, break_on_hyphens=False):
            page.line((piece, "cyan"))
        name = ""
    state = status(task.status, member.active_at)
    indent = "  " * (min(member.depth, _DEEPEST_INDENT) - 1) + "└ " if member.depth else ""
    agent = f"{_agent(page, task)}: " if member.depth else ""
    room = page.width - _MARGIN - len(indent) - len(state) - COLUMN_GAP
    about = clipped(agent + _about(task), room)
    page.line(
        (name + " " * (_MARGIN - cell_len(name)), "cyan"),
        (indent, "dim"),
        (about, "dim" if not member.selected else "" if member.depth else "bold"),
        " " * (room - cell_len(about) + COLUMN_GAP),
        (state, {"failed": "red", "completed": "dim"}.get(state, "yellow")),
    )
    if page.full:
        for text in _left_out(task, is_cut=about != one_line(agent + _about(task)), agent=agent):
            page.row("", text, indent=_MARGIN + len(indent))
    if not member.depth:
        _facts(page, member)
    if own := _concerns(member.concerns - _IN_STATUS, task.late_results - task.unreconciled):
        _note(page, own, _urgency(member.concerns), len(indent))
    if not member.depth and member.concerns_below:
        _note(page, f"Below it: {_concerns(member.concerns_below)}", _urgency(member.concerns_below))


def _agent(page: Page, task: TaskSummary) -> str:
    return task.agent or "unknown" if page.full else clipped(task.agent or "unknown", _AGENT_WIDTH)


def _about(task: TaskSummary) -> str:
    """The title or the purpose if there is one, else the first instructions."""
    return task.title or task.purpose or _instructions(task)


def _instructions(task: TaskSummary) -> str:
    return task.instructions if task.instructions is not None else UNREADABLE[task.instructions_state]


def _left_out(task: TaskSummary, *, is_cut: bool, agent: str) -> list[str]:
    """What `--full` adds to a task's line."""
    return [agent + _about(task)] * is_cut + [_instructions(task)] * bool(task.title or task.purpose)


def _facts(page: Page, top: Member) -> None:
    task = top.summary
    # Coding agents call the top task "main", which tells no two of them apart.
    agent = inline(task.runtime) if task.agent == "main" and task.runtime else _agent(page, task)
    facts = f"{local_time(task.started_at)}  {agent}  {counted(top.revisions, 'turn')}"
    project, room = inline(task.project or "project unknown"), page.width - _MARGIN
    if page.full:
        page.row("", f"{facts}  {project}", indent=_MARGIN, style="dim")
    elif cell_len(f"{facts}  {project}") <= room:
        page.line(" " * _MARGIN, (f"{facts}  {project}", "dim"))
    else:
        page.line(" " * _MARGIN, (clipped(facts, room), "dim"))
        page.line(" " * _MARGIN, (_end_of(project, room), "dim"))


def _end_of(path: str, width: int) -> str:
    """A path cut from the left, since its end says most."""
    if cell_len(path) <= width:
        return path
    path = path[-width:]
    while cell_len(path) >= width:
        path = path[1:]
    return f"…{path}"


def _concerns(concerns: Counter[Concern], other_late: int = 0) -> str:
    waiting = concerns["waiting"]
    phrases = (
        (waiting, "late result", f" {'waits' if waiting == 1 else 'wait'} for a verdict"),
        (other_late, "other late result" if waiting else "late result", ""),
        (concerns["maybe_late"], "result", " may be late"),
        (concerns["withdrawn"], "instruction", " withdrawn"),
        (concerns["failed"], "task", " failed"),
    )
    return ", ".join(counted(number, noun) + rest for number, noun, rest in phrases if number)


def _urgency(concerns: Counter[Concern]) -> str:
    return "bold red" if concerns["waiting"] or concerns["withdrawn"] else "yellow" if concerns else "dim"


def _note(page: Page, text: str, style: str, indent: int = 0) -> None:
    _wrapped(page, text, style, _MARGIN + indent)


def _wrapped(page: Page, text: str, style: str = "", indent: int = 0) -> None:
    """Add our own words at the page's full width."""
    for line in wrap(text, max(page.width - indent, 1)):
        page.line(" " * indent, (line, style))
