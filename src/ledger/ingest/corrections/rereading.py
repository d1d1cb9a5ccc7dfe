"""Corrects the record from the originals, for logs whose files are gone and for spans."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from ledger.chain import cache
from ledger.chain.names import find_task
from ledger.config.settings import Settings
from ledger.events import Event, ResultReturned, SourceChanged, TaskDescribed
from ledger.ingest.corrections.applying import Refuse
from ledger.ingest.corrections.planning import Rereading
from ledger.ingest.logs.finding import FoundLog
from ledger.ingest.logs.importing import IDLE_AFTER, Progress
from ledger.ingest.logs.reading import LogImporter
from ledger.ingest.logs.spans import SpanImporter
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.originals.restoring import KeptLog, Restored, kept_logs, kept_spans, restore
from ledger.ingest.spans.keeping import from_resolved
from ledger.ingest.spans.receiving import receive
from ledger.integrity.erasure import no_other_erasure
from ledger.sources import readers
from ledger.sources.otlp import READER as SPAN_READER
from ledger.sources.reader import Problem
from ledger.store import Log


@dataclass
class RereadSummary:
    """What reading the originals again did or, in a dry run, would do."""

    dry_run: bool
    logs: int
    traces: int
    """OpenTelemetry traces that were read again."""
    added: int
    retracted: int
    corrected_tasks: list[str]
    passed_over: int
    """Logs and traces whose originals are incomplete, of an excluded project, or only a copy."""
    problems: list[Problem] = field(default_factory=list)


def reread(log: Log, name: str | None, *, dry_run: bool, progress: Progress | None = None) -> RereadSummary:
    """Read the originals of one task's family, or of all, with today's readers."""
    with log.snapshot() as snapshot:
        task = find_task(snapshot, name) if name else None
    summary, logs = ImportSummary(dry_run=dry_run), kept_logs(log, task)
    with SpanImporter(log, summary) as spans:
        projects, idle_before = Settings.load(log.home).projects, datetime.now(UTC) - IDLE_AFTER
        importer, passed_over = LogImporter(log, summary, spans, projects, idle_before), 0
        for done, kept in enumerate(logs):
            if progress:
                progress(done, len(logs))
            passed_over += not _reread_log(log, kept, importer, summary)
        traces, unsettled = _reread_spans(log, task, importer, summary)
    counts = summary.added, summary.retracted, summary.corrected_tasks, passed_over + unsettled
    return RereadSummary(dry_run, len(logs), traces, *counts, summary.problems)


@contextmanager
def _scratch(log: Log) -> Iterator[Path]:
    """A scratch folder. Erasures wait meanwhile, so that nothing restored here is stored after one."""
    with no_other_erasure(log), cache.scratch(log.home) as folder:
        yield folder


def _reread_log(log: Log, kept: KeptLog, importer: LogImporter, summary: ImportSummary) -> bool:
    reader = next((each() for each in readers() if each.runtime == kept.runtime), None)
    if _is_withdrawn(log, kept):
        return False
    with _scratch(log) as folder:
        restored = restore(log, kept, folder)
        if not (reader and restored.complete):
            return False
        reader.logs_among([path for path in restored.sources if reader.is_log(path)])
        source, known_problems = FoundLog(reader, restored.path, local=False), len(summary.problems)
        whole = importer.read_whole(source)
        del summary.problems[known_problems:]  # The import reported these, with the source's own paths.
        if not whole:
            return False
        events, is_decided = whole
        # An agent's file is no original. One that lies on this machine now was looked for at the import.
        events = [each for each in events if not (isinstance(each, TaskDescribed) and each.after_the_fact)]
        reading = Rereading(
            [_as_at_the_source(event, restored) for event in events],
            reader.edition,
            frozenset(reader.files(restored.path)),
            frozenset(kept.tasks),
            reader.append_only,
            is_decided,
            altered=frozenset(event.id for event in events if _is_altered(event, restored)),
        )
        importer.writer.correct(reading, f"import:{kept.runtime}", _refusal_in(summary, kept.path))
    return True


def _is_withdrawn(log: Log, kept: KeptLog) -> bool:
    """Whether a reader has retracted the session, as a mere copy. Read alone, it would look like its own."""
    with log.snapshot() as snapshot:
        return any(map(snapshot.starts_of, kept.tasks)) and not snapshot.standing(kept.tasks, "task.started")


def _is_altered(event: Event, restored: Restored) -> bool:
    """Whether the event's source lines were redacted or shortened in the originals.

    An answer can span several lines, so any altered line of its file counts.
    """
    if not (event.source and (lines := restored.altered.get(Path(event.source.path)))):
        return False
    return isinstance(event, ResultReturned) or (event.source.line or 1) in lines


def _as_at_the_source(event: Event, restored: Restored) -> Event:
    """The event with its original path, and without a fingerprint if its record was altered.

    A redacted record has another fingerprint than the source's, which would then seem edited.
    """
    if not (source := event.source):
        return event
    path = restored.sources.get(Path(source.path), source.path)
    fingerprint = None if _is_altered(event, restored) else source.fingerprint
    return event.model_copy(
        update={"source": source.model_copy(update={"path": str(path), "fingerprint": fingerprint})}
    )


def _reread_spans(
    log: Log, task: str | None, importer: LogImporter, summary: ImportSummary
) -> tuple[int, int]:
    """Receive the spans again in a scratch ledger. Returns how many traces were found and skipped."""
    traces: dict[str, bool] = {}
    events: dict[str, list[Event]] = {}
    altered: set[str] = set()
    if not log.exists:
        return 0, 0
    with _scratch(log) as folder, closing(Log(folder)) as again:
        for kept in kept_spans(log, task):
            trace = kept.spans[0].trace_id if kept.spans else ""
            if trace not in traces:
                traces[trace] = _arrived_whole(log, trace)
            if traces[trace]:
                added = receive(again, kept.spans, writer=kept.writer, keep_originals=False).added
                events.setdefault(kept.writer, []).extend(added)
                altered.update(event.id for event in added if kept.altered)
        for writer, found in events.items():
            read = [event for event in found if not isinstance(event, SourceChanged)]
            reading = Rereading(
                read, SPAN_READER.edition, frozenset(), frozenset(), False, True, altered=frozenset(altered)
            )
            importer.writer.correct(reading, writer, _refusal_in(summary, Path(writer)))
    return len(traces), sum(not is_whole for is_whole in traces.values())


def _arrived_whole(log: Log, trace: str) -> bool:
    """Whether the trace has all its ancestors. If not, its events depend on timing that is not kept."""
    with log.snapshot() as snapshot:
        is_cut = any(from_resolved(span).cut == "missing" for span in snapshot.spans.resolved(trace))
        return not (is_cut or snapshot.spans.waiting_outlines(trace))


def _refusal_in(summary: ImportSummary, path: Path) -> Refuse:
    def refuse(event: Event, cause: str) -> None:
        summary.problems.append(Problem(path, event.source.line if event.source else None, cause))

    return refuse
