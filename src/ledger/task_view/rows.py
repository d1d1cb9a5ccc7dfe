"""Puts lanes into the rows of a picture. Siblings that were not at work at the same time share rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from ledger.task_view.lanes import Lane, Mark
from ledger.task_view.lateness import causes


@dataclass
class Block:
    """The rectangle that a lane takes with all below it. `first` and `last` count marks in the sequence."""

    first: float
    last: float
    row: int = 0
    height: int = 1


def blocks_of(lanes: list[Lane], sequence: list[Mark]) -> dict[str, Block]:
    """Each task's block. `lanes` begin with the top one, and have each before its children."""
    index = {mark.position: number for number, mark in enumerate(sequence)}
    spawns = {mark.about: mark.position for mark in sequence if mark.kind == "spawn"}
    blocks = {lane.task: _own_block(lane, spawns.get(lane.task), index) for lane in lanes}
    children = defaultdict(list)
    for parent, lane in _with_parents(lanes):
        children[parent.task].append(blocks[lane.task])
    for lane in reversed(lanes):
        _pack(blocks[lane.task], children[lane.task])
    for parent, lane in _with_parents(lanes):
        blocks[lane.task].row += blocks[parent.task].row
    return blocks


def _own_block(lane: Lane, spawn: int | None, index: dict[int, int]) -> Block:
    if not lane.trace:
        return Block(-inf, inf)
    positions = [spawn, *(mark.position for mark in lane.marks)]
    positions += (answer.delivered_position for answer in lane.answers)
    drawn = [index[position] for position in positions if position in index] or [0]
    first = min(drawn)
    # The line of an answer that was overtaken before its task began starts at the instructions above.
    for link in (link for answer in lane.answers for link in causes(answer)):
        if link.since and link.position is not None and index.get(link.since[0].position, inf) < first:
            first = min(first, index.get(link.position, 0))
    return Block(first, max(drawn) if _is_over(lane) else inf)


def _is_over(lane: Lane) -> bool:
    """Whether the task has ended or handed in its answer, so that no line of it runs to the edge."""
    if not lane.marks or any(answer.delivered is False for answer in lane.answers):
        return False
    last = lane.marks[-1]
    return last.kind == "end" or bool(last.kind == "return" and last.answer and last.answer.delivered)


def _with_parents(lanes: list[Lane]) -> Iterator[tuple[Lane, Lane]]:
    """Each lane but the top one, after the nearest lane above it that is drawn."""
    path = lanes[:1]
    for lane in lanes[1:]:
        while path[1:] and path[-1].depth >= lane.depth:
            path.pop()
        yield path[-1], lane
        path.append(lane)


def _pack(parent: Block, children: list[Block]) -> None:
    """Give each child its row, counted from the parent's, and let the parent's block enclose them."""
    tracks: list[list[Block]] = []
    for child in sorted(children, key=lambda each: each.first):
        if free := next((track for track in tracks if track[-1].last < child.first), None):
            free.append(child)
        else:
            tracks.append([child])
        parent.first, parent.last = min(parent.first, child.first), max(parent.last, child.last)
    for track in tracks:
        for child in track:
            child.row = parent.height
        parent.height += max(child.height for child in track)
