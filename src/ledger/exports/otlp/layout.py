"""Lays events out as spans: which spans there are, how they nest, and which one carries each event.

A span cannot change once it is sent. So a task has a span for each turn, and whatever can happen after a
turn, such as a delivery or a verdict, has a span of its own.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ledger.chain.duck import Row
from ledger.events.parsing import WRITABLE_KINDS
from ledger.exports.selection import Part
from ledger.ids import digest

Role = Literal["turn", "call", "event", "late"]

# These say little by themselves, so the turn's span carries them, as long as it has room.
_PART_OF_TURN = {"task.started", "task.described", "usage.recorded", "task.ended"}
_MOST_CARRIED = 1000


@dataclass(eq=False, slots=True)
class Slot:
    """A planned span: its ids, its times and its events, before it has attributes."""

    role: Role
    task: str
    id: str
    trace: str
    parent: str | None
    start: datetime
    end: datetime
    about: list[Row]
    """The events that it describes, in their own order."""
    carried: list[Row] = field(default_factory=list)
    """Those of them that travel in it."""
    ending: Row | None = None
    """The event that ended a turn or a call."""
    related: tuple[str, str] | None = None
    """The trace and span of a second parent."""

    @property
    def unfinished(self) -> bool:
        return self.role in ("turn", "call") and self.ending is None


def span_id(role: Role, name: str) -> str:
    return digest([role, name])[:16]


class Layout:
    """The slots of all spans for one `Part`.

    `sent` has the trace id of each span that the destination already has. Those spans do not change.
    """

    def __init__(self, part: Part, sent: Mapping[str, str]) -> None:
        self.part, self._sent = part, sent
        self.slots: list[Slot] = []
        self.revisions: dict[tuple[str, int], Slot] = {}
        self.at: dict[int, Slot] = {}
        """The span that an event has to itself, by position."""
        self._around: dict[str | int | None, Slot] = {}
        """The call that an event began, or else its turn, by id and by position."""
        self._turns: dict[str, list[Slot]] = defaultdict(list)

        turns: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
        self._returns: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for event in part.events:
            if event["kind"] in WRITABLE_KINDS:
                turns[event["task"]][event["turn"]].append(event)
            if event["kind"] == "tool.returned" and event["step"]:
                self._returns[event["task"], event["call"]].append(event)
        self._earliest = self._earliest_by_family()
        for task in part.tasks.values():
            for events in turns[task["task"]].values() or [[]]:
                self._add_turn(task, events)
        for result in part.results.values():
            if result["late"]:
                self._add_lateness(result)

    def _earliest_by_family(self) -> dict[str, datetime]:
        earliest: dict[str, datetime] = {}
        for event in self.part.events:
            top, time = self.part.tasks[event["task"]]["top"], event["time"]
            if top not in earliest or time < earliest[top]:
                earliest[top] = time
        return earliest

    def _add_turn(self, task: Row, events: list[Row]) -> None:
        turn = self._turn(task, [event for event in events if event["step"]])
        self._turns[turn.task].append(turn)
        self.slots.append(turn)
        for event in events:
            self._around[event["position"]] = turn
            if event["step"] or event["named"] not in self._around:
                self._around[event["named"]] = turn
            call = self._around.get(event["call"] or event["within"])
            call = call if call and call.role == "call" and call.task == turn.task else None
            if not event["step"]:
                self._add_event(event, turn)
            elif event["kind"] == "tool.called":
                self._add_call(event, call or turn)
            elif event["kind"] == "tool.returned" and call:
                self._carry(event, call)
            elif event["kind"] in _PART_OF_TURN:
                self._carry(event, turn)
            else:
                self._add_event(event, call or turn)

    def _turn(self, task: Row, events: list[Row]) -> Slot:
        first = not self._turns[task["task"]]
        own = span_id("turn", task["task"]) if first else span_id("turn", f"{task['task']} {events[0]['id']}")
        ending = next((event for event in reversed(events) if event["kind"] == "task.ended"), None)
        if ending and any(
            each["kind"] == "task.revised" and each["step"] > ending["step"] for each in events
        ):
            ending = None
        times = [event["time"] for event in events if not ending or event["step"] <= ending["step"]]
        # A task that is known only from others' events has no times of its own.
        times = times or [task["started_at"] or self._earliest[task["top"]]]

        caller = self._caller(task, events, min(times), first=first)
        above = (caller.trace, caller.id) if caller else None
        recorded = (task["trace_id"], task["span_id"]) if task["trace_id"] else None
        # The recorded context decides the trace. Within one trace, the delegation decides the nesting.
        if recorded and not (above and above[0] == recorded[0]):
            (trace, parent), related = recorded, above
        else:
            (trace, parent), related = above or (digest(["trace", own]), None), recorded
        trace = self._sent.get(own, trace)
        related = related if related and related[1] else None
        return Slot(
            "turn", task["task"], own, trace, parent, min(times), max(times), events, [], ending, related
        )

    def _caller(self, task: Row, events: list[Row], start: datetime, *, first: bool) -> Slot | None:
        """The parent's call that gave these instructions, or else its turn at the time."""
        if task["parent"] is None:
            return None
        causes = (task["spawn_call"], task["spawn_position"]) if first else (events[0]["call"],)
        if known := [self._around[cause] for cause in causes if cause in self._around]:
            return known[0]
        turns = self._turns[task["parent"]]
        return next((turn for turn in reversed(turns) if turn.start <= start), turns[0])

    def _add_call(self, called: Row, above: Slot) -> None:
        call = self._add("call", called, above)
        call.about += self._returns.get((called["task"], called["named"]), [])
        if len(call.about) > 1:
            call.ending = call.about[-1]
            call.end = max(call.start, call.ending["time"])
        self._around[called["named"]] = call
        self._carry(called, call)

    def _carry(self, event: Row, host: Slot) -> None:
        if span_id("event", event["id"]) in self._sent:
            return
        if host.id in self._sent or len(host.carried) >= _MOST_CARRIED:
            self._add_event(event, host)
        else:
            host.carried.append(event)

    def _add_event(self, event: Row, above: Slot) -> None:
        slot = self.at[event["position"]] = self._add("event", event, above)
        slot.carried.append(event)
        if event["kind"] == "task.revised" and event["step"]:
            self.revisions[event["task"], event["revision"]] = slot

    def _add_lateness(self, result: Row) -> None:
        """Add a span for lateness.

        A result can turn late after its span was sent, with no event of its own.
        """
        answer = self.at[result["position"]]
        self._add("late", answer.about[0], answer)

    def _add(self, role: Role, event: Row, above: Slot) -> Slot:
        own, time = span_id(role, event["id"]), event["time"]
        slot = Slot(role, event["task"], own, self._sent.get(own, above.trace), above.id, time, time, [event])
        self.slots.append(slot)
        return slot
