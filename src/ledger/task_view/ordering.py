"""Puts the marks of all lanes into one sequence. Clocks decide only what order and causality leave open."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from math import inf

from ledger.chain.model import Answer
from ledger.task_view.lanes import Lane, Mark

_LONGEST_RUN = 5


def in_order(lanes: list[Lane]) -> list[Mark]:
    by_task = {lane.task: lane for lane in lanes}
    causes = _predecessors(_causal_pairs(by_task))
    answers = (answer for lane in lanes for answer in lane.answers)
    stated = _predecessors(pair for answer in answers for pair in _around_arrival(answer, by_task))
    unplaced = {mark.position for lane in lanes for mark in lane.marks}
    queues = [deque(lane.marks) for lane in lanes if lane.marks]
    sequence = []
    while queues:
        possible = [queue for queue in queues if causes[queue[0].position].isdisjoint(unplaced)]
        free = [queue for queue in possible if stated[queue[0].position].isdisjoint(unplaced)]
        # Constraints inferred from skewed clocks are dropped first. Each lane's own order always holds.
        earliest = min(free or possible or queues, key=lambda queue: _clock(queue[0]))
        sequence.append(earliest.popleft())
        unplaced.remove(sequence[-1].position)
        queues = [queue for queue in queues if queue]
    return sequence


def _clock(mark: Mark) -> float:
    return mark.time.timestamp() if mark.time else -inf


def _predecessors(pairs: Iterator[tuple[int, int]]) -> defaultdict[int, set[int]]:
    before = defaultdict(set)
    for earlier, later in pairs:
        before[later].add(earlier)
    return before


def _causal_pairs(by_task: dict[str, Lane]) -> Iterator[tuple[int, int]]:
    for lane in by_task.values():
        for mark in lane.marks:
            if mark.kind == "spawn" and mark.about in by_task:
                yield from ((mark.position, first.position) for first in by_task[mark.about].marks[:1])
        if parent := by_task.get(lane.parent or ""):
            for each in lane.revisions:
                if each.parent_revision:
                    yield parent.revisions[each.parent_revision - 1].position, each.position
        for answer in lane.answers:
            if answer.delivered_position is not None:
                yield answer.position, answer.delivered_position


def _around_arrival(answer: Answer, lanes: dict[str, Lane]) -> Iterator[tuple[int, int]]:
    """The (earlier, later) pairs that put an arrival under the revisions in force by the trace."""
    arrival = answer.position if answer.delivered_position is None else answer.delivered_position
    if answer.delivered is False:
        return
    for link in (link for link in answer.chain if link.task in lanes):
        revisions = lanes[link.task].revisions
        if link.in_force:
            yield revisions[link.in_force - 1].position, arrival
            yield from ((arrival, following.position) for following in revisions[link.in_force :][:1])
        elif link.late and link.since:
            yield link.since[0].position, arrival


def with_runs_joined(sequence: list[Mark], breaks: set[int]) -> list[Mark]:
    """Make one mark of a long run of calls. No run spans a revision, or a break before a position."""
    runs: list[list[Mark]] = []
    growing: dict[str, list[Mark]] = {}
    for mark in sequence:
        if mark.kind == "revision" or mark.position in breaks:
            growing.clear()
        if mark.kind != "call":
            growing.pop(mark.task, None)
        elif mark.task in growing:
            growing[mark.task].append(mark)
        else:
            runs.append(growing.setdefault(mark.task, [mark]))
    long = [run for run in runs if len(run) > _LONGEST_RUN]
    joined = {run[0].position: replace(run[0], calls=tuple(each.calls[0] for each in run)) for run in long}
    absorbed = {mark.position for run in long for mark in run[1:]}
    return [joined.get(mark.position, mark) for mark in sequence if mark.position not in absorbed]
