"""Lists tasks as trees: those that the filters select, each with all tasks above it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Literal

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.chain.summary import TaskSummary
from ledger.entry_fields import from_microseconds
from ledger.readmodel.database import AMONG, among
from ledger.readmodel.listing import COLUMNS, ORDER, summary_of, tasks_in
from ledger.readmodel.model import ReadModel, read
from ledger.store import Log

Concern = Literal["waiting", "maybe_late", "withdrawn", "failed"]
"""Results that need a verdict or may be late, withdrawn revisions, and failed tasks."""

_RELATIVES = f"""
    SELECT {COLUMNS}, active_at, revisions, withdrawn_revisions FROM tasks
    WHERE top IN (SELECT top FROM tasks WHERE task IN {AMONG})
    ORDER BY {ORDER}
"""


@dataclass(kw_only=True)
class Member:
    """A task in its family's tree."""

    summary: TaskSummary
    selected: bool
    """False if it is listed only because a task below it is."""
    revisions: int
    concerns: Counter[Concern]
    active_at: datetime | None
    """When it, or a task below it, was last at work."""
    depth: int = 0
    concerns_below: Counter[Concern] = field(default_factory=Counter)
    """Those of all tasks below it, listed or not."""


def list_families(log: Log, engine: Engine, scope: Scope, *, late: bool = False) -> list[list[Member]]:
    """The families, oldest first. Each begins with its top task, and has each child below its parent."""
    return read(log, engine, partial(_families, scope=scope, late=late))


def _families(model: ReadModel, scope: Scope, late: bool) -> list[list[Member]]:
    selected = {each.task for each in tasks_in(model, scope, late=late)}
    members = {}
    for *columns, active_at, revisions, withdrawn in model.rows(_RELATIVES, among(selected)):
        summary = summary_of(columns)
        concerns: dict[Concern, int] = {
            "waiting": summary.unreconciled,
            "maybe_late": summary.maybe_late_results,
            "withdrawn": withdrawn,
            "failed": int(summary.status == "failed"),
        }
        members[summary.task] = Member(
            summary=summary,
            selected=summary.task in selected,
            revisions=revisions,
            concerns=+Counter(concerns),
            active_at=from_microseconds(active_at),
        )
    children = defaultdict(list)
    for member in members.values():
        children[member.summary.parent if member.summary.parent in members else None].append(member)
    trees = (list(_walk(top, children)) for top in children[None])
    return [family for tree in trees if (family := _pruned(tree, members))]


def _walk(top: Member, children: defaultdict[str | None, list[Member]]) -> Iterator[Member]:
    waiting = [top]
    while waiting:
        yield (member := waiting.pop())
        for child in reversed(children[member.summary.task]):
            child.depth = member.depth + 1
            waiting.append(child)


def _pruned(tree: list[Member], members: dict[str, Member]) -> list[Member]:
    """Sum up from the leaves, and keep the selected members and those above them."""
    kept = {member.summary.task for member in tree if member.selected}
    for member in reversed(tree[1:]):
        parent = members[member.summary.parent or ""]
        parent.concerns_below += member.concerns + member.concerns_below
        parent.active_at = max(filter(None, (parent.active_at, member.active_at)), default=None)
        if member.summary.task in kept:
            kept.add(parent.summary.task)
    return [member for member in tree if member.summary.task in kept]
