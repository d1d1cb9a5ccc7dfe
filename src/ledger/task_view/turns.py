"""A task's turns as the view lists them: with each child's calls in place, and in pages."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ledger.chain.model import Answer, Call, Revision, Trace
from ledger.chain.turns import Arrival, Delegation, Session, Step, Turn

ROWS_PER_PAGE = 150


@dataclass(frozen=True)
class Work:
    """What a task below did under one of its revisions, or under an unknown one."""

    revision: Revision | None
    calls: list[Call] = field(default_factory=list)
    children: list[Trace] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)


@dataclass(frozen=True)
class Child:
    """A delegation, with the work that the child did for it."""

    delegation: Delegation
    trace: Trace
    is_follow_up: bool
    work: list[Work]
    has_calls_here: bool
    """False if they would overfill a page."""

    @property
    def calls(self) -> list[Call]:
        return [call for each in self.work for call in each.calls] if self.has_calls_here else []


Row = Call | Child | Arrival | Answer


@dataclass(frozen=True)
class Section:
    """A turn, or as much of a long one as is on one page."""

    turn: Turn
    skipped: int
    """How many of its rows are on earlier pages."""
    rows: list[Row] = field(default_factory=list)


def pages_of(trace: Trace, session: Session, *, paged: bool) -> list[list[Section]]:
    """The turns in order. A page ends before a turn, unless the turn alone is too long for one."""
    limit = ROWS_PER_PAGE if paged else float("inf")
    children = _Children(trace, limit)
    pages: list[list[Section]] = [[]]
    used = 0
    for turn in session.turns:
        rows = list(_rows(turn, children))
        if pages[-1] and used + 1 + sum(map(_size, rows)) > limit:
            pages.append([])
            used = 0
        pages[-1].append(Section(turn, 0))
        used += 1
        for number, row in enumerate(rows):
            if number and used + _size(row) > limit:
                pages.append([Section(turn, number)])
                used = 1
            pages[-1][-1].rows.append(row)
            used += _size(row)
    return pages


def positions_in(page: list[Section]) -> Iterator[int]:
    """The entries that a page shows."""
    for section in page:
        if section.turn.position is not None and not section.skipped:
            yield section.turn.position
        for row in section.rows:
            yield from (position for position in positions_of(row) if position is not None)


def positions_of(row: Row) -> Iterator[int | None]:
    match row:
        case Call():
            yield from (row.position, row.returned_position)
        case Answer():
            yield row.position
        case Arrival():
            yield row.result.delivered_position
        case Child():
            told, answers = row.delegation.revisions, row.delegation.results
            yield row.trace.spawn.position if row.trace.spawn and not row.is_follow_up else None
            yield from (each.position for each in told)
            yield from (position for call in row.calls for position in positions_of(call))
            yield from (answer.position for answer in answers)


def work_of(task: Trace) -> dict[int | None, Work]:
    """A task's work by the number of its revision. What is under an unknown one comes last."""
    work: dict[int | None, Work] = {each.number: Work(each) for each in task.revisions}
    work[None] = Work(None)
    for call in task.tool_calls:
        work[call.revision].calls.append(call)
    for child in task.children:
        work[child.spawn.parent_revision if child.spawn else None].children.append(child)
    for answer in task.results:
        work[answer.chain[0].revision].answers.append(answer)
    if work[None] == Work(None):
        del work[None]
    return work


class _Children:
    """Finds what a task's children did for each delegation."""

    def __init__(self, trace: Trace, limit: float) -> None:
        self._children = {child.task: (child, work_of(child)) for child in trace.children}
        self._limit = limit

    def row(self, delegation: Delegation, *, is_follow_up: bool) -> Child:
        trace, work = self._children[delegation.task]
        numbers = [*(each.number for each in delegation.revisions), *[None] * (not is_follow_up)]
        done = [work[number] for number in numbers if number in work]
        return Child(delegation, trace, is_follow_up, done, delegation.calls <= self._limit)


def _rows(turn: Turn, children: _Children) -> Iterator[Row]:
    follow_ups = {each.task for each in turn.follow_ups}
    before: Step | None = None
    for step in turn.steps():
        if isinstance(step, Delegation):
            yield children.row(step, is_follow_up=step.task in follow_ups)
        elif not _repeats(step, before):
            yield step
        before = step


def _repeats(step: Step, before: Step | None) -> bool:
    """Whether this is the arrival of the answer that stands right above it."""
    return isinstance(step, Arrival) and isinstance(before, Delegation) and step.result in before.results


def _size(row: Row) -> int:
    return 1 + len(row.calls) if isinstance(row, Child) else 1
