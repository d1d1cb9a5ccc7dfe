"""The authority table of a task: what its parent had, what was declared, what took effect, what was used."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ledger.chain.model import Boundaries, Trace
from ledger.events import Authority
from ledger.render.phrases import in_project

ROWS = ("Tools", "Denied tools", "Approval", "Effects", "Reads", "Writes", "Connectors", "Label")
_ALWAYS_SHOWN = ("Tools", "Effects")

Absence = Literal["unknown", "not stated", "none", "none recorded", ""]
Cell = tuple[str, ...] | Absence


@dataclass(frozen=True)
class Column:
    """One column of the authority table, with a cell for each row."""

    title: str
    note: str
    position: int | None
    cells: dict[str, Cell]


def table_of(task: Trace, parent: Boundaries | None) -> tuple[list[str], list[Column]]:
    """The rows about which any column says something, and the columns."""
    own = task.authority
    columns = [_parents(parent)] if parent else []
    read_later = "read after the fact" * own.declared_after_the_fact
    columns.append(_stated("Declared", own.declared, own.declared_position, read_later))
    columns.append(_stated("Effective", own.effective, own.effective_position))
    if own.delegable_position is not None:
        columns.append(_stated("May hand on", own.delegable, own.delegable_position))
    columns.append(_used(task))
    said = {
        row
        for each in columns
        for row, cell in each.cells.items()
        if cell == "none" or isinstance(cell, tuple)
    }
    return [row for row in ROWS if row in said or row in _ALWAYS_SHOWN], columns


def _parents(parent: Boundaries) -> Column:
    for note, boundary, position in (
        ("what it may hand on", parent.delegable, parent.delegable_position),
        ("effective", parent.effective, parent.effective_position),
    ):
        if boundary.basis != "unknown":
            return _stated("Parent's", boundary, position, note)
    note = "" if parent.declared.basis == "unknown" else parent.declared.basis
    return _stated("Parent's", parent.declared, parent.declared_position, note)


def _stated(title: str, boundary: Authority, position: int | None, note: str = "") -> Column:
    if boundary.basis == "unknown":
        return Column(title, "", position, dict.fromkeys(ROWS, "unknown"))
    permissions = boundary.permissions
    lists = (
        boundary.tools,
        boundary.denied_tools,
        None if permissions is None else [f"{tool}: {rule}" for tool, rule in permissions.items()],
        boundary.effects,
        boundary.read_paths,
        boundary.write_paths,
        {True: ["allowed"], False: [], None: None}[boundary.connectors],
        [f"{boundary.label} (enforces nothing)"] if boundary.label else None,
    )
    cells: dict[str, Cell] = {
        row: "not stated" if items is None else tuple(items) or "none"
        for row, items in zip(ROWS, lists, strict=True)
    }
    return Column(title, note or ("" if boundary.basis == "declared" else boundary.basis), position, cells)


def _used(task: Trace) -> Column:
    """The column of what the calls used. A source may omit calls, so it says "none recorded", not "none"."""
    if task.position is None and not task._moments:
        return Column("Used", "it has no record of its own", None, dict.fromkeys(ROWS, "unknown"))
    ran = [call for call in task.tool_calls if call.outcome != "denied"]

    def touched(effect: str) -> Cell:
        targets = (path for call in ran if call.effect == effect for path in call.targets or ())
        paths = dict.fromkeys(in_project(path, task.project) for path in targets)
        unseen = any(
            call.effect in ("execute", "unknown") or (call.effect == effect and call.targets is None)
            for call in ran
        )
        if paths:
            return (*paths, *["perhaps more"] * unseen)
        return "unknown" if unseen else "none recorded"

    cells: dict[str, Cell] = {
        "Tools": _tally(call.tool for call in ran),
        "Denied tools": _tally(call.tool for call in task.tool_calls if call.outcome == "denied"),
        "Approval": "",
        "Effects": _tally(call.effect for call in ran),
        "Reads": touched("read"),
        "Writes": touched("write"),
        "Connectors": _tally(call.tool for call in ran if call.connector),
        "Label": "",
    }
    return Column(
        "Used", "by its recorded calls" + ", with paths from its project" * bool(task.project), None, cells
    )


def _tally(names: Iterable[str]) -> Cell:
    counts = Counter(names).most_common()
    return tuple(name + f" ({count:,})" * (count > 1) for name, count in counts) or "none recorded"
