"""A task as it happened: each revision with the calls, children and answers that belong to it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from ledger.chain.model import Answer, Call, Revision, Trace, Withdrawal
from ledger.chain.part_reader import Lineage, Part, PartReader, from_row
from ledger.chain.summary import Identity, InstructionsState, TaskStatus
from ledger.chain.trace import build_trace
from ledger.entry_fields import Fields, from_microseconds
from ledger.errors import InvalidQuery
from ledger.store.entries import Records

UNKNOWN = 0
"""In a range, the number of the turn whose revision is unknown."""


@dataclass(frozen=True, kw_only=True)
class Delegation:
    """A child, with what it was told under one revision of its parent and what it answered to that."""

    task: str
    agent: str | None
    purpose: str | None
    status: TaskStatus
    active_at: datetime | None
    """When it, or a task below it, was last at work."""
    position: int | None
    """Of the spawn or of the first follow-up."""
    revisions: tuple[Revision, ...]
    results: tuple[Answer, ...]
    calls: int
    """How many tool calls it made under these revisions."""
    tasks_below: int
    waiting_below: int
    """How many results of the tasks below it need a verdict."""


@dataclass(frozen=True, kw_only=True)
class Arrival:
    """An answer from below that reached the task."""

    task: str
    agent: str | None
    asked_under: int | None
    """The recipient's revision that it was produced under."""
    result: Answer


Step = Call | Delegation | Arrival | Answer


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One revision and what happened under it. One without a `revision` holds all that fits no other."""

    revision: int | None
    id: str | None = None
    position: int | None = None
    time: datetime | None = None
    author: str | None = None
    label: str | None = None
    instructions: str | None = None
    instructions_state: InstructionsState | None = None
    parent_revision: int | None = None
    withdrawn: Withdrawal | None = None
    tool_calls: tuple[Call, ...]
    children: tuple[Delegation, ...]
    """Those that were spawned in this turn."""
    follow_ups: tuple[Delegation, ...]
    """Those of other turns that were instructed again in this one."""
    arrivals: tuple[Arrival, ...]
    """The answers that arrived in this turn, whichever turn asked for them."""
    results: tuple[Answer, ...]
    """The task's own."""
    _steps: tuple[Step, ...] = field(repr=False)

    def steps(self) -> tuple[Step, ...]:
        """Its calls, children, follow-ups, arrivals and results together, in the task's own order."""
        return self._steps


@dataclass(frozen=True, kw_only=True)
class Session(Identity):
    """A task with some of its turns."""

    active_at: datetime | None
    """When it, or a task below it, was last at work."""
    revisions: int
    """How many it has in all."""
    has_unknown_turn: bool
    turns: list[Turn]
    """In order. The one without a revision comes last."""
    arrived_in: dict[str, int | None]
    """For each result that the task has seen, the turn in which it did."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class TracedSession:
    """A task's trace and all its turns, as of one moment."""

    trace: Trace
    session: Session


def build_traced_session(log: Records, lineage: Lineage, parts: Mapping[str, Part]) -> TracedSession:
    trace = build_trace(log, lineage, parts)
    return TracedSession(trace, _SessionBuilder(log, lineage, parts, trace.tool_calls).session(None, None))


def build_session(
    log: Records, lineage: Lineage, parts: Mapping[str, Part], first: int | None, last: int | None
) -> Session:
    """The turns from `first` to `last`. Only their entries are read."""
    return _SessionBuilder(log, lineage, parts).session(first, last)


@dataclass
class _ChildRows:
    """The rows of one child that belong to one turn of its parent."""

    spawned: bool = False
    revisions: list[Fields] = field(default_factory=list)
    results: list[Fields] = field(default_factory=list)


@dataclass
class _TurnRows:
    """The rows that belong to one turn."""

    calls: list[list[Any]] = field(default_factory=list)
    results: list[Fields] = field(default_factory=list)
    arrivals: list[Fields] = field(default_factory=list)
    children: defaultdict[str, _ChildRows] = field(default_factory=lambda: defaultdict(_ChildRows))


@dataclass
class _Subtree:
    """Sums over all that is below a task. `active_at` covers the task itself too."""

    active_at: int | None
    tasks: int = 0
    waiting: int = 0


class _SessionBuilder(PartReader):
    """Sorts all rows into turns, and then reads the entries of the turns that are wanted."""

    def __init__(
        self, log: Records, lineage: Lineage, parts: Mapping[str, Part], calls: Sequence[Call] = ()
    ) -> None:
        """`calls` are all of the task's, if they have been read already."""
        super().__init__(log, lineage, parts)
        self._calls = {call.position: call for call in calls}
        self._task = lineage.below[0]
        self._rows: defaultdict[int, _TurnRows] = defaultdict(_TurnRows)
        self._calls_of_children: defaultdict[tuple[str, int], int] = defaultdict(int)
        self._below = self._subtrees()
        for call in self.work[self._task]["calls"]:
            self._rows[call[2] or UNKNOWN].calls.append(call)
        for row in self.work[self._task]["results"]:
            self._rows[row["chain"][0]["revision"] or UNKNOWN].results.append(row)
        for task in lineage.below[1:]:
            if self.row(task)["parent"] == self._task:
                self._sort_child(task)
            for row in self.work[task]["results"]:
                if row["recipient"] == self._task:
                    self._rows[row["delivered_revision"] or UNKNOWN].arrivals.append(row)

    def session(self, first: int | None, last: int | None) -> Session:
        row, count = self.row(self._task), len(self.outlines[self._task]["revisions"])
        has_unknown = UNKNOWN in self._rows
        _check_range(first, last, count, has_unknown)
        revisions = self.revisions(self._task, max((first or 1) - 1, 0), last)
        turns = [self._turn(revision) for revision in revisions]
        if has_unknown and not first:
            turns.append(self._turn(None))
        return from_row(
            Session,
            row,
            started_at=from_microseconds(row["started_at"]),
            active_at=from_microseconds(self._below[self._task].active_at),
            revisions=count,
            has_unknown_turn=has_unknown,
            turns=turns,
            arrived_in={
                each["result"]: number or None
                for number, rows in self._rows.items()
                for each in rows.arrivals
            },
            warnings=(*self.warnings(self._task), *self.warnings_from_above()),
        )

    def _subtrees(self) -> dict[str, _Subtree]:
        below = {task: _Subtree(self.row(task)["active_at"]) for task in self.lineage.below}
        for task in reversed(self.lineage.below[1:]):
            if parent := below.get(self.row(task)["parent"]):
                own = below[task]
                parent.tasks += 1 + own.tasks
                parent.waiting += own.waiting + sum(
                    row["change"] is not None for row in self.work[task]["results"]
                )
                parent.active_at = max(filter(None, (parent.active_at, own.active_at)), default=None)
        return below

    def _sort_child(self, child: str) -> None:
        spawn, revisions = self.outlines[child]["spawn"], self.outlines[child]["revisions"]
        sent_under = {row["number"]: row["parent_revision"] or UNKNOWN for row in revisions}
        spawned_under = sent_under.get(1) or (spawn and spawn["parent_revision"]) or UNKNOWN
        self._rows[spawned_under].children[child].spawned = True
        sent_under[1] = spawned_under
        for row in revisions:
            self._rows[sent_under[row["number"]]].children[child].revisions.append(row)
        for row in self.work[child]["results"]:
            turn = sent_under.get(row["chain"][0]["revision"], spawned_under)
            self._rows[turn].children[child].results.append(row)
        for _, _, revision, _ in self.work[child]["calls"]:
            self._calls_of_children[child, sent_under.get(revision, spawned_under)] += 1

    def _turn(self, revision: Revision | None) -> Turn:
        number = revision.number if revision else UNKNOWN
        rows = self._rows.get(number) or _TurnRows()
        self.load(row["position"] for row in (*rows.results, *rows.arrivals))
        made = (self._calls[row[0]] for row in rows.calls) if self._calls else self.calls(rows.calls)
        calls = [(row[3], call) for row, call in zip(rows.calls, made, strict=True)]
        results = [(row["step"], self.answer(row)) for row in rows.results]
        arrivals = [(row["delivered_step"], self._arrival(row)) for row in rows.arrivals]
        marks = sorted(
            [(row[0], row[3]) for row in rows.calls]
            + [(row["position"], row["step"]) for row in rows.results]
            + [(row["delivered_position"], row["delivered_step"]) for row in rows.arrivals]
        )
        delegations = [
            (_step_at(each.position, marks) if step is None else step, each)
            for step, each in self._delegations(number, rows)
        ]
        # A child has the step of the call that made it, and comes right after that.
        placed: list[tuple[float, Step]] = [*calls, *delegations, *arrivals, *results]
        steps = tuple(each for _, each in sorted(placed, key=lambda pair: pair[0]))
        children = [each for each in steps if isinstance(each, Delegation)]
        return Turn(
            revision=number or None,
            **{name: getattr(revision, name) for name in _OF_REVISION} if revision else {},
            tool_calls=tuple(call for _, call in calls),
            children=tuple(each for each in children if rows.children[each.task].spawned),
            follow_ups=tuple(each for each in children if not rows.children[each.task].spawned),
            arrivals=tuple(each for each in steps if isinstance(each, Arrival)),
            results=tuple(answer for _, answer in results),
            _steps=steps,
        )

    def _delegations(self, turn: int, rows: _TurnRows) -> Iterator[tuple[int | None, Delegation]]:
        """Each with its step in the parent, if the source gives one."""
        for child, own in rows.children.items():
            spawn, below = self.outlines[child]["spawn"], self._below[child]
            if own.spawned and spawn:
                step, position = spawn["step"], spawn["position"]
            elif own.revisions:
                step, position = own.revisions[0]["parent_step"], own.revisions[0]["position"]
            else:
                step, position = None, self.row(child)["position"]
            numbers = [row["number"] for row in own.revisions]
            delegation = from_row(
                Delegation,
                self.row(child),
                purpose=spawn and spawn["purpose"],
                active_at=from_microseconds(below.active_at),
                position=position,
                revisions=tuple(self.revisions(child, number - 1, number)[0] for number in numbers),
                results=tuple(map(self.answer, own.results)),
                calls=self._calls_of_children[child, turn],
                tasks_below=below.tasks,
                waiting_below=below.waiting,
            )
            yield step, delegation

    def _arrival(self, row: Fields) -> Arrival:
        asked = next(link["revision"] for link in row["chain"] if link["task"] == self._task)
        return Arrival(
            task=row["task"], agent=self.row(row["task"])["agent"], asked_under=asked, result=self.answer(row)
        )


_OF_REVISION = {each.name for each in fields(Revision)} & {each.name for each in fields(Turn)}


def _step_at(position: int | None, marks: list[tuple[int, int]]) -> float:
    """The place right after the entry before this position. `marks` are positions with their steps."""
    before = bisect(marks, (position or 0,))
    return marks[before - 1][1] + 0.5 if before else 0


def _check_range(first: int | None, last: int | None, count: int, has_unknown: bool) -> None:
    if min(first or 0, last or 0) < 0:
        raise InvalidQuery("turns are numbered from 1")
    if first is not None and last is not None and first > last:
        raise InvalidQuery(f"the range is empty: turn {first} comes after turn {last}")
    if (first or 0) > count or (last == UNKNOWN and not has_unknown):
        known = (
            f"its turns are 1 to {count}" if count > 1 else "it has only turn 1" if count else "it has none"
        )
        raise InvalidQuery(f"the task has no turn {first or 0}: {known}")
