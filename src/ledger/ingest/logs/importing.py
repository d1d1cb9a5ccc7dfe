"""Decides which logs need reading. An import can be interrupted at any moment and run again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ledger.config.settings import Projects, Settings
from ledger.events import Event
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.finding import FoundLog, find_logs, problem_with
from ledger.ingest.logs.reading import LogImporter
from ledger.ingest.logs.spans import SpanImporter
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.originals.files import FileKeeper
from ledger.sources.reader import Problem, Reader, SpanBatch
from ledger.sources.records import SHAPE_ERRORS, Unreadable, describe, guarded
from ledger.store import ImportCursor, Log

Progress = Callable[[int, int], None]

IDLE_AFTER = timedelta(hours=1)
"""A log that has been silent for this long is taken to have ended."""


@dataclass(frozen=True)
class Options:
    """The options of one import."""

    since: datetime | None = None
    dry_run: bool = False
    repeat_errors: bool = True
    """Read an unchanged log again if parts of it were not understood, so that this is reported again."""
    settle: bool = False
    """Wait no longer for the ancestors of spans, or for the rest of a log."""
    bookmarks: Bookmarks | None = None
    """Where earlier imports of this process stopped reading, so that this one can go on from there."""


def import_logs(
    log: Log, paths: Sequence[Path], options: Options, progress: Progress | None = None
) -> ImportSummary:
    projects = Settings.load(log.home).projects
    found = find_logs(paths)
    summary = ImportSummary(dry_run=options.dry_run, problems=found.problems, unknown_files=found.unknown)
    idle_before = datetime.max.replace(tzinfo=UTC) if options.settle else datetime.now(UTC) - IDLE_AFTER
    with SpanImporter(log, summary) as spans:
        keeper = FileKeeper(log, dry_run=options.dry_run)
        selection = _Selection(log, options, projects, summary, idle_before, keeper)
        importer = LogImporter(log, summary, spans, projects, idle_before, options.bookmarks)
        for done, source in enumerate(found.logs):
            if progress:
                progress(done, len(found.logs))
            summary.logs[source.reader.runtime] += 1
            try:
                if stamp := selection.stamp_if_wanted(source):
                    seen = keeper.look_at(source.reader, source.path)
                    keeper.keep(seen, importer.read(source, stamp), key=source.key, stamp=stamp)
            except OSError as error:
                summary.problems.append(problem_with(source.path, error))
            except Unreadable as error:
                summary.problems.append(error.problem)
            except SHAPE_ERRORS as error:
                summary.problems.append(Problem(source.path, None, describe(error)))
        spans.finish(at_once=options.settle)
    # A reader may meet the same damage on its way to several logs.
    summary.problems = list(dict.fromkeys(summary.problems))
    summary.caveats = list(dict.fromkeys(summary.caveats))
    return summary


class _Selection:
    """Decides which logs an import reads, and counts those that it skips."""

    def __init__(
        self,
        log: Log,
        options: Options,
        projects: Projects,
        summary: ImportSummary,
        idle_before: datetime,
        keeper: FileKeeper,
    ) -> None:
        self._idle_before, self._keeper = idle_before, keeper
        self._log, self._options, self._projects, self._summary = log, options, projects, summary
        self._lookahead_readers: dict[str, Reader] = {}

    def stamp_if_wanted(self, source: FoundLog) -> str | None:
        """The log's stamp if it needs reading, else None.

        It is taken before the reading, so that whatever is written meanwhile shows as a change.
        """
        stamp, written = source.stamp()
        with self._log.snapshot() as snapshot:
            cursor = snapshot.cursor(source.key)
            lacks_originals = self._keeper.is_behind(snapshot, source.key, stamp)
        if cursor and cursor.stamp == stamp and not (lacks_originals or self._needs_rereading(cursor)):
            self._summary.unchanged += 1
            self._summary.known += cursor.events
        elif not is_admitted(source, self._projects):
            self._summary.excluded += 1
        elif (since := self._options.since) and (
            written < since.timestamp() or self._ends_before(source, since)
        ):
            self._summary.older += 1
        else:
            return stamp
        return None

    def _needs_rereading(self, cursor: ImportCursor) -> bool:
        has_fallen_idle = cursor.undecided_since and cursor.undecided_since < self._idle_before
        return bool(has_fallen_idle or (cursor.error_count and self._options.repeat_errors))

    def _ends_before(self, source: FoundLog, since: datetime) -> bool:
        """Whether all records are older than `since`. A copied log's file time would mislead."""
        # Readers remember what they have reported, so looking ahead takes one of its own.
        reader = self._lookahead_readers.setdefault(source.reader.runtime, type(source.reader)())
        reading = guarded(source.path, None, reader.read, source.path)
        newest = max(filter(None, (time for item in reading for time in _times_in(item))), default=None)
        return newest is not None and newest.timestamp() < since.timestamp()


def _times_in(item: object) -> list[datetime | None]:
    if isinstance(item, SpanBatch):
        return [span.end for span in item.spans]
    return [item.time] if isinstance(item, Event) else []


def is_admitted(source: FoundLog, projects: Projects) -> bool:
    return projects == Projects() or projects.admits(source.reader.project(source.path))
