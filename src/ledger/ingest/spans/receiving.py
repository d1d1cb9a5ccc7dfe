"""Takes spans in. One transaction holds the events that they give, and those of them that must wait."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from ledger.config.settings import Settings
from ledger.errors import InvalidEvent
from ledger.events import Event, SourceDamaged, event_id
from ledger.events.serialization import format_time
from ledger.ingest.originals.cleaning import Cleaner
from ledger.ingest.originals.spans import SpanLine, as_line, keep_spans
from ledger.ingest.spans.changes import change_in_copy
from ledger.ingest.spans.deliveries import collected
from ledger.ingest.spans.keeping import redact_names
from ledger.ingest.spans.resolving import Arrival, Resolution
from ledger.sources.otlp import dialects, own
from ledger.sources.otlp.span import Span
from ledger.sources.records import SHAPE_ERRORS, describe
from ledger.store import Log, Rejected
from ledger.store.appending import draft
from ledger.store.transaction import Transaction

PATIENCE = timedelta(hours=1)
"""How long spans wait for an ancestor after the last of them came."""


@dataclass
class Received:
    refusals: list[str] = field(default_factory=list)
    """One cause for each span that was not stored."""
    added: list[Event] = field(default_factory=list)
    known: int = 0
    """Events that the ledger already had."""
    silent: int = 0
    """Spans that are no agent, tool or model call, and so give no event."""


def receive(log: Log, spans: Sequence[Span], *, writer: str, keep_originals: bool = True) -> Received:
    """When this returns, every span that was not refused is durable."""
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
            intake = _Intake(transaction, received)
            for events in exported:
                intake.take_exported(events, writer)
            kept = [(intake.resolve(trace, arrivals), originals[trace]) for trace, arrivals in traces.items()]
            intake.finish()
            for resolution, lines in kept:
                if lines and not resolution.has_emptied():
                    tasks = resolution.tasks_of(line.span.span_id for line in lines)
                    keep_spans(transaction, lines, tasks, is_repeat=resolution.may_repeat, writer=writer)
    return received


def settle(log: Log, patience: timedelta = PATIENCE) -> Received:
    """Stop waiting in traces that have been quiet for so long, and record what they have as incomplete."""
    received, since = Received(), format_time(datetime.now(UTC) - patience)
    with log.snapshot() as snapshot:
        quiet = [trace for trace, _, last in snapshot.spans.waiting_traces() if last <= since]
    for trace in quiet:
        with log.transaction() as transaction:
            intake = _Intake(transaction, received)
            intake.resolve(trace, [], give_up=True)
            intake.finish()
    return received


class _Intake:
    def __init__(self, log: Transaction, received: Received) -> None:
        self._log, self._received = log, received
        self._now = format_time(datetime.now(UTC))
        self._gathered: list[Event] = []
        self._writer = ""
        self._collectors: dict[str, str] = {}

    def resolve(self, trace: str, arrivals: list[Arrival], *, give_up: bool = False) -> Resolution:
        for arrival in arrivals:
            redact_names(arrival.step, self._log.content_filter.redactor)
        resolution = Resolution(self._log, trace, self._now, self._gather, self._store)
        resolution.run(arrivals, give_up=give_up)
        self._received.known += resolution.repeated
        self._received.silent += resolution.silent
        return resolution

    def take_exported(self, events: list[Event], writer: str) -> None:
        """An event may come again, with more or less of its content."""
        known = [event for event in events if self._log.with_id(event.id)]
        changes = [change for event in known if (change := change_in_copy(self._log, event))]
        try:
            self._append([*events, *changes], writer)
        except Rejected as rejection:
            self._received.refusals.append(f"a span of task {events[0].task}: {rejection}")
        else:
            self._received.known += len(known) - len(changes)

    def finish(self) -> None:
        self._store()
        for task, writer in list(self._collectors.items()):
            self._gather(collected(self._log, task), writer)
        self._store()

    def _gather(self, events: Iterable[Event], writer: str) -> None:
        if writer != self._writer:
            self._store()
        self._writer = writer
        self._gathered += events

    def _store(self) -> None:
        """Its span may have been acknowledged long ago, so an event that cannot be stored leaves a mark."""
        events, self._gathered = self._gathered, []
        while events:
            try:
                self._append(events, self._writer)
                break
            except Rejected as rejection:
                lost = events[rejection.index]
                mark = event_id(lost.task, "source.damaged", lost.id)
                events[rejection.index] = SourceDamaged(
                    task=lost.task, id=mark, time=lost.time, reason=str(rejection)
                )
        for event in events:
            if event.kind == "tool.returned":
                self._collectors[event.task] = self._writer
            elif event.kind == "result.returned" and (parent := self._log.parent(event.task)):
                self._collectors[parent] = self._writer

    def _append(self, events: list[Event], writer: str) -> None:
        outcomes = self._log.append(draft(events, self._log.content_filter), writer=writer)
        self._received.added += (
            event for event, outcome in zip(events, outcomes, strict=True) if outcome.new
        )
