"""Turns a trace into timeline lanes, one for each task."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from ledger.chain.model import Answer, Call, Moment, Revision, Trace
from ledger.render.text import short_id

_NEAREST_ANCESTORS = 2

Kind = Literal["revision", "spawn", "call", "return", "delivery", "end"]


@dataclass(frozen=True, kw_only=True)
class Mark:
    """One event on a lane, or a run of tool calls."""

    kind: Kind
    task: str
    position: int
    time: datetime | None
    about: str | None = None
    """The task that was spawned, or whose answer this is."""
    revision: Revision | None = None
    answer: Answer | None = None
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Lane:
    """One task's line in the timeline."""

    task: str
    parent: str | None
    name: str
    depth: int
    revisions: tuple[Revision, ...]
    trace: Trace | None
    """None for an ancestor's lane, which is drawn only as context."""
    marks: tuple[Mark, ...] = field(repr=False)
    skipped: int = 0
    """How many tasks between this lane and the one drawn above it are left out."""

    @property
    def answers(self) -> tuple[Answer, ...]:
        return self.trace.results if self.trace else ()

    @property
    def short_name(self) -> str:
        """A plugin's agents differ only after the last colon."""
        return (self.trace and self.trace.agent and self.name.rpartition(":")[2]) or self.name

    @property
    def purpose(self) -> str | None:
        """What its parent said that it is for, or else its first instructions."""
        stated = self.trace and self.trace.spawn and self.trace.spawn.purpose
        return stated or (self.revisions[0].instructions if self.revisions else None)


def lanes_of(trace: Trace) -> dict[str, Lane]:
    """From the top task down, each before its children."""
    marks = {mark.position: mark for mark in _marks(trace)}

    def timed(moments: tuple[Moment, ...]) -> tuple[Mark, ...]:
        return tuple(replace(marks[at.position], time=at.time) for at in moments if at.position in marks)

    above = trace._ancestors[::-1]
    lanes = [
        Lane(
            task=each.task,
            parent=above[depth - 1].task if depth else None,
            name=each.agent or f"task {short_id(each.task)}",
            depth=depth,
            revisions=trace.revisions_above[each.task],
            trace=None,
            marks=timed(each.moments),
        )
        for depth, each in enumerate(above)
    ]
    lanes += (
        Lane(
            task=each.task,
            parent=each.parent,
            name=each.agent or f"task {short_id(each.task)}",
            depth=len(above) + depth,
            revisions=each.revisions,
            trace=each,
            marks=timed(each._moments),
        )
        for depth, each in trace.walk()
    )
    return {lane.task: lane for lane in lanes}


def _marks(trace: Trace) -> Iterator[Mark]:
    def mark(kind: Kind, task: str, position: int) -> Mark:
        return Mark(kind=kind, task=task, position=position, time=None)

    members = [member for _, member in trace.walk()]
    for task, revisions in (trace.revisions_above | {each.task: each.revisions for each in members}).items():
        yield from (replace(mark("revision", task, each.position), revision=each) for each in revisions)
    for child, parent in zip(trace._ancestors, trace._ancestors[1:], strict=False):
        if child.spawn_position is not None:
            yield replace(mark("spawn", parent.task, child.spawn_position), about=child.task)
    for each in members:
        if each.spawn and each.parent:
            yield replace(mark("spawn", each.parent, each.spawn.position), about=each.task)
        if each.end_position is not None:
            yield mark("end", each.task, each.end_position)
        yield from (
            replace(mark("call", each.task, call.position), calls=(call,)) for call in each.tool_calls
        )
        for answer in each.results:
            yield replace(mark("return", each.task, answer.position), about=each.task, answer=answer)
            if answer.recipient and answer.delivered_position is not None:
                delivery = mark("delivery", answer.recipient, answer.delivered_position)
                yield replace(delivery, about=each.task, answer=answer)


def with_ancestors(sheet: list[Lane], lanes: dict[str, Lane]) -> list[Lane]:
    """The sheet's lanes, below the ancestors that explain them: the top, the nearest, any late link."""
    own = {lane.task for lane in sheet}
    line = []
    parent = sheet[0].parent
    while parent in lanes:
        line.append(lanes[parent])
        parent = line[-1].parent
    needed = {lane.task for lane in line[:_NEAREST_ANCESTORS] + line[-1:]} | {lane.parent for lane in sheet}
    for answer in (answer for lane in sheet for answer in lane.answers):
        needed |= {answer.recipient, *(link.task for link in answer.chain if link.late)}
    drawn = own | needed
    above: list[Lane] = []
    for lane in (lane for lane in reversed(line) if lane.task in needed):
        marks = tuple(
            mark
            for mark in lane.marks
            if mark.kind == "revision" or mark.about in (drawn if mark.kind == "spawn" else own)
        )
        skipped = lane.depth - above[-1].depth - 1 if above else 0
        above.append(replace(lane, trace=None, marks=marks, skipped=skipped))
    return above + sheet
