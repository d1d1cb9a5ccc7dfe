"""The geometry of one sheet's timeline. The drawing stretches sideways, so it gets `x` in percent."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf

from ledger.chain.model import Answer, Call, Revision
from ledger.task_view.lanes import Lane, Mark
from ledger.task_view.lateness import Lateness, causes, lateness_of
from ledger.task_view.ordering import in_order
from ledger.task_view.rows import blocks_of
from ledger.task_view.scale import STEP, Scale, scale_of

_HEADER, _LANE, _SKIP, _AXIS = 92, 84, 26, 30
_TAG, _CAPTION = 250, 110
_FEW_BANDS = 4


@dataclass(frozen=True)
class Band:
    """The rectangle in which one revision was in force, over its task and those below it."""

    lane: Lane
    revision: Revision
    left: float
    right: float
    bottom: float

    @property
    def has_room(self) -> bool:
        return self.right - self.left >= _CAPTION


@dataclass(frozen=True)
class Journey:
    """The line that shows an answer, from its instructions to its delivery."""

    answer: Answer
    lateness: Lateness
    path: str
    y: float
    start: float
    end: float
    arrival: float | None
    """The y of the lane that it was delivered to."""
    crossing: float | None
    """Where the first newer revision overtook it."""
    tag: float | None = None


@dataclass(frozen=True)
class Caption:
    """The room above a child's line for its purpose."""

    lane: Lane
    left: float
    right: float
    is_named: bool
    """Whether it needs the agent's name too, since the row has several."""


class Picture:
    """The coordinates of everything in one sheet's SVG timeline."""

    def __init__(self, lanes: list[Lane], flagged: Container[int]) -> None:
        """`flagged` has the positions of the calls whose instructions should be legible."""
        self.lanes = lanes
        self.top = lanes[0]
        self._sequence = in_order(lanes)
        self._blocks = blocks_of(lanes, self._sequence)
        self.rows: list[list[Lane]] = [[] for _ in range(self._blocks[self.top.task].height)]
        for lane in sorted(lanes, key=lambda lane: self._blocks[lane.task].first):
            self.rows[self._blocks[lane.task].row].append(lane)
        self.y: dict[str, float] = {}
        y = _HEADER + 16 - _LANE
        for row in self.rows:
            y += _LANE + _SKIP * bool(row[0].skipped)
            self.y |= {lane.task: y for lane in row}
        self.floor = y + 48
        self.height = self.floor + _AXIS
        rows = {task: block.row for task, block in self._blocks.items()}
        self.scale: Scale = scale_of(self._sequence, rows, self._labelled(flagged))
        self._x = self.scale.x
        self._spawns = {mark.about: mark for mark in self.scale.marks if mark.kind == "spawn"}
        self.captions = [each for row in self.rows[1:] for each in self._captions(row)]
        self.bands = [band for lane in lanes for band in self._bands(lane)]
        self.journeys = [journey for row in self.rows for journey in self._journeys(row)]
        self.journeys.sort(key=lambda journey: -journey.lateness.urgency)  # The urgent are drawn on top.

    def percent(self, x: float) -> str:
        return f"{100 * x / self.scale.width:.3f}%"

    def stretch(self, lane: Lane) -> tuple[float, float] | None:
        """The x range of a lane: from its first mark to its last, or to the edge while it has no end."""
        own = [self._x[mark.position] for mark in lane.marks if mark.position in self._x]
        if not own:
            return None
        unended = lane.trace and lane.trace.end_position is None
        is_last = self.rows[self._blocks[lane.task].row][-1] is lane
        return own[0], self.scale.width if unended and is_last else own[-1]

    def first_of(self, positions: Iterable[int]) -> float | None:
        """The x of the first of these entries that is drawn."""
        x = self._x | {call.position: self._x[run.position] for run in self.scale.marks for call in run.calls}
        x |= {each.answer.position: each.tag for each in self.journeys if each.tag is not None}
        return next((x[position] for position in positions if position in x), None)

    def spawn_paths(self) -> Iterator[str]:
        for lane in self.lanes:
            if spawn := self._spawns.get(lane.task):
                first = self._x[lane.marks[0].position] if lane.marks else 0
                yield f"{self._descent(spawn, lane)} H{max(first, self._x[spawn.position] + STEP):.1f}"

    def loose_marks(self) -> list[Mark]:
        """The marks that no journey draws."""
        travelled = {journey.answer.position for journey in self.journeys}
        return [mark for mark in self.scale.marks if not (mark.answer and mark.answer.position in travelled)]

    def misplaced(self) -> list[Answer]:
        """The answers whose delivery could not be drawn under the revision that the trace names."""
        bands = {(band.lane.task, band.revision.number): band for band in self.bands}
        return [
            journey.answer
            for journey in self.journeys
            if journey.answer.delivered
            and any(
                not band.left <= journey.end < band.right
                for link in journey.answer.chain
                if (band := bands.get((link.task, link.in_force or 0)))
            )
        ]

    def calls(self) -> list[Call]:
        return [call for mark in self.scale.marks for call in mark.calls]

    def _labelled(self, flagged: Container[int]) -> set[int]:
        if len(self.top.revisions) <= _FEW_BANDS:
            return {each.position for each in self.top.revisions}
        links = [link for lane in self.lanes for answer in lane.answers for link in causes(answer)]
        asked = {link.position for link in links if link.position is not None}
        calls = (call for mark in self.top.marks for call in mark.calls if call.position in flagged)
        asked |= {self.top.revisions[call.revision - 1].position for call in calls if call.revision}
        return asked | {each.position for link in links for each in link.since[:1] + link.since[-1:]}

    def _captions(self, row: list[Lane]) -> Iterator[Caption]:
        starts = [(lane, self._start(lane)) for lane in row if lane.trace]
        edges = pairwise([*(start for _, start in starts), self.scale.width])
        is_mixed = len({lane.name for lane in row}) > 1
        return (Caption(lane, *room, is_mixed) for (lane, _), room in zip(starts, edges, strict=True))

    def _start(self, lane: Lane) -> float:
        first = self._spawns.get(lane.task) or next(iter(lane.marks), None)
        return self._x[first.position] if first else 0

    def _bands(self, lane: Lane) -> Iterator[Band]:
        block = self._blocks[lane.task]
        bottom = self.y[self.rows[block.row + block.height - 1][0].task]
        end = self.scale.width
        if lane is not self.top and block.last < inf:
            end = self._x[self._sequence[int(block.last)].position] + STEP / 2
        edges = pairwise([*(self._x[each.position] for each in lane.revisions), end])
        for revision, (left, right) in zip(lane.revisions, edges, strict=True):
            yield Band(lane, revision, left, right, bottom + 16)

    def _journeys(self, row: list[Lane]) -> list[Journey]:
        """A row's journeys. Where tags would overlap, only the most urgent is kept."""
        journeys = [self._journey(lane, answer) for lane in row for answer in lane.answers]
        tags: list[float] = []
        for index, journey in sorted(enumerate(journeys), key=lambda pair: pair[1].lateness.urgency):
            wanted = journey.crossing if journey.crossing is not None else self._x[journey.answer.position]
            tag = max(min(wanted, self.scale.width - _TAG / 2), _TAG / 2)
            if journey.lateness.style != "timely" and all(abs(tag - other) > _TAG for other in tags):
                tags.append(tag)
                journeys[index] = replace(journey, tag=tag)
        return journeys

    def _journey(self, lane: Lane, answer: Answer) -> Journey:
        y, returned = self.y[lane.task], self._x[answer.position]
        own, spawn = answer.chain[0], self._spawns.get(lane.task)
        if spawn and (own.revision == 1 or not lane.revisions):
            start, path = self._x[spawn.position], self._descent(spawn, lane)
        else:
            start = returned if own.position is None else self._x[own.position]
            path = f"M{start:.1f} {y}"
        arrival = None
        if answer.recipient in self.y and answer.delivered_position in self._x:
            end, arrival = self._x[answer.delivered_position], self.y[answer.recipient]
            path += f" H{end - 12:.1f} Q{end:.1f} {y} {end:.1f} {y - 18} V{arrival + 8}"
        else:
            end = self.scale.width - STEP if answer.delivered is False else returned
            path += f" H{end:.1f}"
        newer = [link.since[0].position for link in causes(answer) if link.since]
        crossing = min((self._x[at] for at in newer if at in self._x), default=None)
        if answer.late and crossing is not None and crossing < start:
            # It was overtaken before this task began, so its line starts at the ancestor's instructions.
            start, path = self._from_above(answer, crossing, y, path)
        return Journey(answer, lateness_of(answer), path, y, start, end, arrival, crossing)

    def _from_above(self, answer: Answer, crossing: float, y: float, path: str) -> tuple[float, str]:
        asked = (self._x[link.position] for link in causes(answer) if link.position in self._x)
        start = max(min(asked, default=0.0), crossing - 3 * STEP)
        return start, f"M{start:.1f} {y} H{path[path.rindex('H') + 1 :]}"

    def _descent(self, spawn: Mark, lane: Lane) -> str:
        x, y = self._x[spawn.position], self.y[lane.task]
        return f"M{x:.1f} {self.y[spawn.task]} V{y - 18} Q{x:.1f} {y} {x + 12:.1f} {y}"
