"""Gathers the events of the spans in one transaction, so that they are appended together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ledger.events import (
    Event,
    EventRetracted,
    ResultReturned,
    SourceDamaged,
    TaskSpawned,
    ToolReturned,
    event_id,
)
from ledger.ids import supersession_id
from ledger.ingest.pipeline import PendingEvent, SourceRules, ingest_within
from ledger.ingest.spans.deliveries import Collectors
from ledger.store.transaction import Transaction


class _SpanRules(SourceRules):
    """The pipeline's rules for spans. A rejected event leaves a marker: its span was acknowledged."""

    def marker(self, item: PendingEvent, cause: str) -> PendingEvent:
        lost = item.event
        marker_id = event_id(lost.task, "source.damaged", lost.id)
        return PendingEvent(
            SourceDamaged(task=lost.task, id=marker_id, time=lost.time, reason=cause), item.writer
        )


class EventBuffer:
    """Events on their way into the log. `finish` appends the rest, and the deliveries that they show."""

    def __init__(self, log: Transaction, collectors: Collectors) -> None:
        self._log, self._collectors = log, collectors
        self._first_position = log.frontier().size
        self._gathered: list[PendingEvent] = []
        self._exchanged: defaultdict[str, list[PendingEvent]] = defaultdict(list)
        """By task: its tools' outputs and its children's answers, which may show that it collected one."""
        self.added: list[Event] = []

    def add(self, events: Iterable[Event], writer: str) -> None:
        self._gathered += (PendingEvent(event, writer) for event in events)

    def supersede(self, old: Mapping[str, Event], new: Mapping[str, Event], writer: str) -> None:
        """Retract the events that are only among the old, and add those that are only among the new."""
        if gone := [event for event in old.values() if event.id not in new]:
            self.flush()
            stored = self._log.positions_of([event.id for event in gone])
            self.add((_retraction(event) for event in gone if event.id in stored), writer)
        self.add((event for event in new.values() if event.id not in old), writer)

    def flush(self) -> None:
        items, self._gathered = self._gathered, []
        for outcome in ingest_within(self._log, items, _SpanRules()):
            event = outcome.item.event
            if outcome.stored:
                self.added.append(outcome.stored.event)
            if isinstance(event, ToolReturned):
                self._exchanged[event.task].append(outcome.item)
            elif isinstance(event, ResultReturned) and (parent := self._log.parent(event.task)):
                self._exchanged[parent].append(outcome.item)
            elif isinstance(event, TaskSpawned):
                self._note_earlier_answers(event, outcome.item.writer)

    def finish(self) -> None:
        self.flush()
        for task, items in list(self._exchanged.items()):
            arrived = [item.event for item in items]
            self.add(self._collectors.collected(self._log, task, arrived), items[-1].writer)
        self.flush()

    def _note_earlier_answers(self, spawn: TaskSpawned, writer: str) -> None:
        """A child that stopped waiting for its parent has answered before it is spawned."""
        for record in self._log.outline_from(spawn.child, 1):
            if record.kind == "result.returned" and record.position < self._first_position:
                self._collectors.forget(spawn.task)
                self._exchanged[spawn.task].append(PendingEvent(self._log.at(record.position).event, writer))


def by_id(events: Iterable[Event]) -> dict[str, Event]:
    return {event.id: event for event in events}


def _retraction(event: Event) -> EventRetracted:
    return EventRetracted(
        task=event.task,
        id=supersession_id(event.task, event.id),
        time=None,
        event=event.id,
        reason="A span or log record that came later shows more.",
    )
