"""Splits a timeline with many rows into sheets of a readable height."""

from collections.abc import Iterator
from dataclasses import dataclass

from ledger.chain.model import Answer
from ledger.task_view.lanes import Lane, with_ancestors
from ledger.task_view.lateness import Lateness, lateness_of
from ledger.task_view.picture import Picture

ROWS_PER_SHEET = 12
_MOST_TASKS = 4 * ROWS_PER_SHEET


@dataclass(frozen=True)
class Result:
    """An answer with its task's lane."""

    lane: Lane
    answer: Answer
    lateness: Lateness


@dataclass(frozen=True)
class Sheet:
    """One part of the timeline: its lanes, its picture, and its answers with the most urgent first."""

    lanes: list[Lane]
    picture: Picture
    results: list[Result]


def sheets_of(lanes: dict[str, Lane]) -> Iterator[Sheet]:
    rest = [lane for lane in lanes.values() if lane.trace]
    while rest:
        count = _MOST_TASKS
        while _own_rows(picture := Picture(with_ancestors(rest[:count], lanes))) > ROWS_PER_SHEET:
            count //= 2
        yield Sheet(rest[:count], picture, results_of(rest[:count]))
        del rest[:count]


def results_of(lanes: list[Lane]) -> list[Result]:
    results = [Result(lane, answer, lateness_of(answer)) for lane in lanes for answer in lane.answers]
    return sorted(results, key=lambda result: result.lateness.urgency)


def _own_rows(picture: Picture) -> int:
    return sum(row[0].trace is not None for row in picture.rows)
