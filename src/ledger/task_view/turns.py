"""A task's turns as the view lists them: with each child's calls in place, and in pages."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ledger.chain.model import Answer, Call, Trace
from ledger.chain.turns import Arrival, Delegation, Session, Step, Turn

ROWS_PER_PAGE = 150


@dataclass(frozen=True)
class Child:
    """A delegation, with the calls that the child made for it."""

    delegation: Delegation
    trace: Trace
    is_follow_up: bool
    calls: list[Call]
    """Empty if they would overfill a page."""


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


class _Children:
    """Finds the calls of a task's children by the revision that they were made under."""

    def __init__(self, trace: Trace, limit: float) -> None:
        self._traces, self._limit = {child.task: child for child in trace.children}, limit
        self._calls: defaultdict[tuple[str, int | None], list[Call]] = defaultdict(list)
        for child in trace.children:
            for call in child.tool_calls:
                self._calls[child.task, call.revision].append(call)

    def row(self, delegation: Delegation, *, is_follow_up: bool) -> Child:
        numbers = [*[None] * (not is_follow_up), *(each.number for each in delegation.revisions)]
        calls = [call for number in numbers for call in self._calls[delegation.task, number]]
        fitting = calls if len(calls) <= self._limit else []
        return Child(delegation, self._traces[delegation.task], is_follow_up, fitting)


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
