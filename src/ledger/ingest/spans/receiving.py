"""Receives spans. One transaction holds the events that they give, and those of them that must wait."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NoReturn
from weakref import WeakKeyDictionary

from ledger.chain.span_gaps import Sender
from ledger.config.settings import Settings
from ledger.entry_fields import format_time
from ledger.errors import InvalidEvent
from ledger.events import Event
from ledger.ingest.originals.cleaning import Cleaner
from ledger.ingest.originals.spans import SpanLine, as_line, keep_spans
from ledger.ingest.pipeline import PendingEvent, SourceRules, ingest_within
from ledger.ingest.spans.buffer import EventBuffer
from ledger.ingest.spans.changes import change_in_copy
from ledger.ingest.spans.deliveries import Collectors
from ledger.ingest.spans.keeping import redact_names
from ledger.ingest.spans.resolving import Arrival, Resolution
from ledger.redaction.markers import holds_marker
from ledger.redaction.redactor import Redactor
from ledger.sources.otlp import dialects, own
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Step
from ledger.sources.records import SHAPE_ERRORS, describe
from ledger.store import Log, Record, Snapshot
from ledger.store.relatives import is_touched_by_erasure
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
    unread: Counter[Sender] = field(default_factory=Counter)
    """The spans of traces that gave no event at all."""
    outdated: set[str] = field(default_factory=set)
    """The traces among them that an earlier edition of the reader has read, or begun to."""


def receive(log: Log, spans: Sequence[Span], *, writer: str, keep_originals: bool = True) -> Received:
    """Turn spans into events. On return, every span that was not refused is durable."""
    received = Received()
    exported: list[list[Event]] = []
    traces: dict[str, list[Arrival]] = defaultdict(list)
    settings = Settings.load(log.home)
    redactor = settings.redaction.content_filter.redactor
    cleaner = Cleaner(redactor) if keep_originals and settings.keeps_originals else None
    originals: dict[str, list[SpanLine]] = defaultdict(list)
    for span in spans:
        try:
            if own.is_own(span):
                exported.append(own.events_of(span))
            else:
                if cleaner:  # First, so that a span which cannot be read is kept too.
                    originals[span.trace_id].append(as_line(span, cleaner))
                traces[span.trace_id].append(Arrival(_read(span, redactor), writer))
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


def _read(span: Span, redactor: Redactor) -> Step:
    step = dialects.read(span)
    if step.outline.heading and holds_marker(redactor.text(span.name)):
        step.outline.heading = None  # A checksum of the name would confirm a guess at the secret in it.
    return step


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
    """The spans of one transaction."""

    def __init__(self, log: Transaction, received: Received, collectors: Collectors) -> None:
        self._log, self._received = log, received
        self._now = format_time(datetime.now(UTC))
        self._events = EventBuffer(log, collectors)

    def resolve(self, trace: str, arrivals: list[Arrival], *, give_up: bool = False) -> Resolution:
        for arrival in arrivals:
            redact_names(arrival.step, self._log.content_filter.redactor)
        logged = [arrival.step for arrival in arrivals if arrival.step.is_logged]
        # Sent again in other batches, records that were erased would pass for new ones.
        for step in logged if logged and is_touched_by_erasure(self._log, (), trace) else ():
            step.content, step.outline.emptied = {}, True
        resolution, received = Resolution(self._log, trace, self._now, self._events), self._received
        resolution.run(arrivals, give_up=give_up)
        received.known += resolution.repeated
        received.silent += resolution.silent
        received.unread += resolution.unread
        received.outdated |= {trace} if resolution.is_outdated else set()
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
        self._events.finish()
        self._received.added += self._events.added
