"""Splits a timeline with many rows into sheets of a readable height."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from ledger.task_view.lanes import Lane, with_ancestors
from ledger.task_view.picture import Picture

ROWS_PER_SHEET = 12
_MOST_TASKS = 32 * ROWS_PER_SHEET  # Ordering the marks takes time for each pair of a mark and a lane.


@dataclass(frozen=True)
class Sheet:
    """One part of the timeline: its own lanes, and its picture, which also has those that explain them."""

    lanes: list[Lane]
    picture: Picture

    @property
    def late(self) -> int:
        return sum(bool(answer.late) for lane in self.lanes for answer in lane.answers)

    def is_too_high(self) -> bool:
        return sum(row[0].trace is not None for row in self.picture.rows) > ROWS_PER_SHEET


def sheets_of(lanes: dict[str, Lane], flagged: Container[int] = ()) -> Iterator[Sheet]:
    """Each sheet takes twice as many tasks for as long as they fit by sharing rows."""

    def sheet(own: list[Lane]) -> Sheet:
        return Sheet(own, Picture(with_ancestors(own, lanes), flagged))

    rest = [lane for lane in lanes.values() if lane.trace]
    while rest:
        fitting = sheet(rest[:ROWS_PER_SHEET])
        while len(fitting.lanes) < min(len(rest), _MOST_TASKS):
            if (larger := sheet(rest[: 2 * len(fitting.lanes)])).is_too_high():
                break
            fitting = larger
        yield fitting
        del rest[: len(fitting.lanes)]
