"""Receives spans. One transaction holds the events that they give, and those of them that must wait."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NoReturn
from weakref import WeakKeyDictionary

from ledger.config.settings import Settings
from ledger.entry_fields import format_time
from ledger.errors import InvalidEvent
from ledger.events import Event, ResultReturned, SourceDamaged, TaskSpawned, ToolReturned, event_id
from ledger.ingest.originals.cleaning import Cleaner
from ledger.ingest.originals.spans import SpanLine, as_line, keep_spans
from ledger.ingest.pipeline import PendingEvent, SourceRules, ingest_within
from ledger.ingest.spans.changes import change_in_copy
from ledger.ingest.spans.deliveries import Collectors
from ledger.ingest.spans.keeping import redact_names
from ledger.ingest.spans.resolving import Arrival, Resolution
from ledger.sources.otlp import dialects, own
from ledger.sources.otlp.span import Span
from ledger.sources.records import SHAPE_ERRORS, describe
from ledger.store import Log, Record, Snapshot
from ledger.store.transaction import Transaction

ANCESTOR_TIMEOUT = timedelta(hours=1)
"""How long spans wait for an ancestor after the last of them came."""

_collectors: WeakKeyDictionary[Log, Collectors] = WeakKeyDictionary()


@dataclass
class Received:
    """What became of some spans."""

    refusals: list[str] = field(default_factory=list)
    """One cause for each span that was not stored."""
    added: list[Event] = field(default_factory=list)
    known: int = 0
    """Events that the ledger already had."""
    silent: int = 0
    """Spans that are no agent, tool or model call, and so give no event."""


def receive(log: Log, spans: Sequence[Span], *, writer: str, keep_originals: bool = True) -> Received:
    """Turn spans into events. On return, every span that was not refused is durable."""
    received = Received()
    exported: list[list[Event]] = []
    traces: dict[str, list[Arrival]] = defaultdict(list)
    settings = Settings.load(log.home)
    cleaner = (
        Cleaner(settings.redaction.content_filter.redactor)
        if keep_originals and settings.keeps_originals
        else None
    )
    originals: dict[str, list[SpanLine]] = defaultdict(list)
    for span in spans:
        try:
            if own.is_own(span):
                exported.append(own.events_of(span))
            else:
                if cleaner:  # First, so that a span which cannot be read is kept too.
                    originals[span.trace_id].append(as_line(span, cleaner))
                traces[span.trace_id].append(Arrival(dialects.read(span), writer))
        except (InvalidEvent, *SHAPE_ERRORS) as error:
            cause = error if isinstance(error, InvalidEvent) else describe(error)
            received.refusals.append(f"span {span.span_id}: {cause}")
    if exported or traces:
        with log.transaction() as transaction:
            batch = _SpanBatch(transaction, received, _collectors.setdefault(log, Collectors()))
            for events in exported:
                batch.take_exported(events, writer)
            kept = [(batch.resolve(trace, arrivals), originals[trace]) for trace, arrivals in traces.items()]
            batch.finish()
            for resolution, lines in kept:
                if lines and not resolution.has_emptied():
                    tasks = resolution.tasks_of(line.span.span_id for line in lines)
                    keep_spans(transaction, lines, tasks, is_repeat=resolution.may_repeat, writer=writer)
    return received


def settle(log: Log, timeout: timedelta = ANCESTOR_TIMEOUT) -> Received:
    """Stop waiting in traces that have been quiet for so long, and record what they have as incomplete."""
    received, since = Received(), format_time(datetime.now(UTC) - timeout)
    with log.snapshot() as snapshot:
        quiet = [trace for trace, _, last in snapshot.spans.waiting_traces() if last <= since]
    for trace in quiet:
        with log.transaction() as transaction:
            batch = _SpanBatch(transaction, received, _collectors.setdefault(log, Collectors()))
            batch.resolve(trace, [], give_up=True)
            batch.finish()
    return received


class _SpanRules(SourceRules):
    """The pipeline's rules for spans. A rejected event leaves a marker: its span was acknowledged."""

    def marker(self, item: PendingEvent, cause: str) -> PendingEvent:
        lost = item.event
        marker_id = event_id(lost.task, "source.damaged", lost.id)
        return PendingEvent(
            SourceDamaged(task=lost.task, id=marker_id, time=lost.time, reason=cause), item.writer
        )


class _ExportRules(SourceRules):
    """The pipeline's rules for a span that a ledger exported. All of its events are stored, or none."""

    def __init__(self, log: Transaction) -> None:
        self._log = log

    def change(self, log: Snapshot, item: PendingEvent, known: Record) -> PendingEvent | None:
        change = change_in_copy(self._log, item.event, known)
        return PendingEvent(change, item.writer) if change else None

    def marker(self, item: PendingEvent, cause: str) -> NoReturn:
        raise InvalidEvent(cause)


class _SpanBatch:
    """The spans of one transaction. Their events are gathered, so that they are appended together."""

    def __init__(self, log: Transaction, received: Received, collectors: Collectors) -> None:
        self._log, self._received, self._collectors = log, received, collectors
        self._now = format_time(datetime.now(UTC))
        self._first_position = log.frontier().size
        self._gathered: list[PendingEvent] = []
        self._exchanged: defaultdict[str, list[PendingEvent]] = defaultdict(list)
        """By task: its tools' outputs and its children's answers, which may show that it collected one."""

    def resolve(self, trace: str, arrivals: list[Arrival], *, give_up: bool = False) -> Resolution:
        for arrival in arrivals:
            redact_names(arrival.step, self._log.content_filter.redactor)
        resolution = Resolution(self._log, trace, self._now, self._gather, self._store)
        resolution.run(arrivals, give_up=give_up)
        self._received.known += resolution.repeated
        self._received.silent += resolution.silent
        return resolution

    def take_exported(self, events: list[Event], writer: str) -> None:
        items = [PendingEvent(event, writer) for event in events]
        try:
            with self._log.savepoint():
                outcomes = ingest_within(self._log, items, _ExportRules(self._log))
        except InvalidEvent as rejection:
            self._received.refusals.append(f"a span of task {events[0].task}: {rejection}")
        else:
            self._received.added += (each.stored.event for each in outcomes if each.stored)
            self._received.known += sum(not each.stored for each in outcomes)

    def finish(self) -> None:
        self._store()
        for task, items in list(self._exchanged.items()):
            arrived = [item.event for item in items]
            self._gather(self._collectors.collected(self._log, task, arrived), items[-1].writer)
        self._store()

    def _gather(self, events: Iterable[Event], writer: str) -> None:
        self._gathered += (PendingEvent(event, writer) for event in events)

    def _store(self) -> None:
        items, self._gathered = self._gathered, []
        for outcome in ingest_within(self._log, items, _SpanRules()):
            event = outcome.item.event
            if outcome.stored:
                self._received.added.append(outcome.stored.event)
            if isinstance(event, ToolReturned):
                self._exchanged[event.task].append(outcome.item)
            elif isinstance(event, ResultReturned) and (parent := self._log.parent(event.task)):
                self._exchanged[parent].append(outcome.item)
            elif isinstance(event, TaskSpawned):
                self._note_earlier_answers(event, outcome.item.writer)

    def _note_earlier_answers(self, spawn: TaskSpawned, writer: str) -> None:
        """A child that stopped waiting for its parent has answered before it is spawned."""
        for record in self._log.outline_from(spawn.child, 1):
            if record.kind == "result.returned" and record.position < self._first_position:
                self._collectors.forget(spawn.task)
                self._exchanged[spawn.task].append(PendingEvent(self._log.at(record.position).event, writer))
