"""Corrects the record from the originals, for logs whose files are gone and for spans."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from ledger.chain.names import find_task
from ledger.config.settings import Settings
from ledger.events import Event, ResultReturned, TaskDescribed
from ledger.ingest.corrections.applying import Refuse
from ledger.ingest.corrections.planning import Rereading
from ledger.ingest.corrections.scratch import scratch
from ledger.ingest.corrections.traces import reread_traces
from ledger.ingest.logs.finding import FoundLog
from ledger.ingest.logs.importing import IDLE_AFTER, Progress
from ledger.ingest.logs.reading import LogImporter
from ledger.ingest.logs.spans import SpanImporter
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.originals.restoring import KeptLog, Restored, kept_logs, restore
from ledger.sources import readers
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
        traces, unsettled = reread_traces(log, summary, task=task)
    counts = summary.added, summary.retracted, summary.corrected_tasks, passed_over + unsettled
    return RereadSummary(dry_run, len(logs), traces, *counts, summary.problems)


def _reread_log(log: Log, kept: KeptLog, importer: LogImporter, summary: ImportSummary) -> bool:
    reader = next((each() for each in readers() if each.runtime == kept.runtime), None)
    if _is_retracted(log, kept):
        return False
    with scratch(log) as folder:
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
        # Pushed originals are their sender's word, so what follows from them is checked as its entries are.
        writer = f"import:{kept.runtime}" + (f"@{restored.token}" if restored.token else "")
        importer.writer.correct(reading, writer, _refusal_in(summary, kept.path))
    return True


def _is_retracted(log: Log, kept: KeptLog) -> bool:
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


def _refusal_in(summary: ImportSummary, path: Path) -> Refuse:
    def refuse(event: Event, cause: str) -> None:
        summary.problems.append(Problem(path, event.source.line if event.source else None, cause))

    return refuse
