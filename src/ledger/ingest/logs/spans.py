"""Takes the spans of imported files in, as the server takes those that are sent to it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from ledger.chain.waiting_spans import waiting_traces
from ledger.events import EventRetracted, SourceChanged, TaskStarted
from ledger.ingest.corrections.traces import reread_traces
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.spans.receiving import ANCESTOR_TIMEOUT, Received, receive, settle
from ledger.sources.otlp.span import Span
from ledger.store import Log

_BATCH = 2000


class SpanImporter(ExitStack):
    """Imports spans from files. A dry run uses a scratch ledger, and counts what the real one lacks."""

    def __init__(self, log: Log, summary: ImportSummary) -> None:
        super().__init__()
        self._log, self._summary = log, summary
        self._target = None if summary.dry_run else log
        self._tasks: set[str] = set()
        self._outdated: set[str] = set()
        self.events = 0
        """How many events the spans gave so far, new or known."""

    def take(self, spans: Sequence[Span]) -> Iterator[str]:
        """Import spans, and yield the cause for each one that is refused."""
        if self._target is None:
            folder = self.enter_context(TemporaryDirectory())
            self._target = self.enter_context(closing(Log(Path(folder))))
        for start in range(0, len(spans), _BATCH):
            received = receive(self._target, spans[start : start + _BATCH], writer="import:otlp")
            self._count(received)
            yield from received.refusals

    def finish(self, *, at_once: bool) -> None:
        if self._target:
            self._count(settle(self._target, timedelta() if at_once else ANCESTOR_TIMEOUT))
            if self._outdated:
                reread_traces(self._log, self._summary, only=self._outdated)
            with self._target.snapshot() as snapshot:
                self._summary.waiting_spans = sum(trace.spans for trace in waiting_traces(snapshot))

    def _count(self, received: Received) -> None:
        summary, added = self._summary, received.added
        if summary.dry_run:
            with self._log.snapshot() as snapshot:
                added = [event for event in added if not snapshot.with_id(event.id)]
        changed = sum(isinstance(event, SourceChanged) for event in added)
        retracted = sum(isinstance(event, EventRetracted) for event in added)
        started = {event.task for event in added if isinstance(event, TaskStarted)} - self._tasks
        self._tasks |= started
        self.events += len(received.added) + received.known
        summary.added += len(added) - changed - retracted
        summary.changed += changed
        summary.known += received.known + len(received.added) - len(added)
        summary.new_tasks += len(started)
        summary.silent_spans += received.silent
        summary.unread_spans.update({str(sender): spans for sender, spans in received.unread.items()})
        summary.retracted += retracted
        self._outdated |= received.outdated
