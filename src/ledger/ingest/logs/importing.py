"""Decides which logs need reading. An import can be interrupted at any moment and run again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ledger.chain.engine import Engine
from ledger.config.settings import Projects, Settings
from ledger.errors import StorageError
from ledger.events import Event
from ledger.ingest.logs import flaws
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.finding import FoundLog, find_logs, problem_with
from ledger.ingest.logs.reading import LogImporter
from ledger.ingest.logs.spans import SpanImporter
from ledger.ingest.logs.summary import ImportSummary, add_up
from ledger.ingest.originals.files import FileKeeper
from ledger.readmodel.model import ReadModel, read_under_any_policy
from ledger.sources.reader import Problem, Reader, SpanBatch
from ledger.sources.records import SHAPE_ERRORS, Unreadable, describe, guarded
from ledger.store import Log
from ledger.workers import in_parallel

Progress = Callable[[int, int], None]
Wanted = tuple[FoundLog, str]
"""A log to read, with its stamp."""

IDLE_AFTER = timedelta(hours=1)
"""A log that has been silent for this long is taken to have ended."""

_BYTES_WORTH_A_FORK = 16 << 20
# After fewer, the next read refreshes what it needs. So one more line never costs a whole family.
_EVENTS_WORTH_A_REFRESH = 5000


@dataclass(frozen=True)
class Options:
    """The options of one import."""

    since: datetime | None = None
    dry_run: bool = False
    repeat_errors: bool = True
    """Report again what was not understood in the parts of a log that were read before."""
    settle: bool = False
    """Wait no longer for the ancestors of spans, or for the rest of a log."""
    stopped_at: datetime | None = None
    """When the agents are known to have stopped. A log that has not grown since is idle."""
    bookmarks: Bookmarks = field(default_factory=Bookmarks)
    """Where earlier imports stopped reading, so that this one can go on from there."""
    events_only: bool = False
    """Leave the originals and the read model to the next import, because an agent is waiting."""


def import_logs(
    log: Log, paths: Sequence[Path], options: Options, progress: Progress | None = None
) -> ImportSummary:
    found = find_logs(paths)
    summary = ImportSummary(dry_run=options.dry_run, problems=found.problems, unknown_files=found.unknown)
    summary.logs.update(source.reader.runtime for source in found.logs)
    run = _Import(log, options)
    wanted = [(source, stamp) for source in found.logs if (stamp := run.stamp_if_wanted(source, summary))]
    for done, _ in enumerate(run.read_all(wanted, summary), len(found.logs) - len(wanted)):
        if progress:
            progress(done, len(found.logs))
    if summary.added >= _EVENTS_WORTH_A_REFRESH and not (options.dry_run or options.events_only):
        with closing(Engine()) as engine, suppress(StorageError):  # A read will report a damaged log.
            read_under_any_policy(log, engine, ReadModel.refresh)
    # A reader may meet the same damage on its way to several logs.
    summary.problems = list(dict.fromkeys(summary.problems))
    summary.caveats = list(dict.fromkeys(summary.caveats))
    return summary


class _Import:
    """One import: decides which logs to read, and reads them."""

    def __init__(self, log: Log, options: Options) -> None:
        self._log, self._options, self._projects = log, options, Settings.load(log.home).projects
        idle_before = options.stopped_at or datetime.now(UTC) - IDLE_AFTER
        self._idle_before = datetime.max.replace(tzinfo=UTC) if options.settle else idle_before
        self._keeper = FileKeeper(log, dry_run=options.dry_run or options.events_only)
        self._lookahead_readers: dict[str, Reader] = {}

    def stamp_if_wanted(self, source: FoundLog, summary: ImportSummary) -> str | None:
        """The log's stamp if it needs reading. Else it is counted as skipped.

        The stamp is taken before the reading, so that whatever is written meanwhile shows as a change.
        """
        with _noting_problems(source, summary):
            stamp, written = source.stamp()
            if self._skip_if_unchanged(source, stamp, summary):
                summary.unchanged += 1
            elif not is_admitted(source, self._projects):
                summary.excluded += 1
            elif (since := self._options.since) and (
                written < since.timestamp() or self._ends_before(source, since)
            ):
                summary.older += 1
            else:
                return stamp
        return None

    def read_all(self, wanted: list[Wanted], summary: ImportSummary) -> Iterator[None]:
        """Read the logs into the summary, and yield as each is taken up."""
        shared = [each for each in wanted if each[0].reader.logs_are_independent]
        if self._options.dry_run or len(shared) < 2 or _size_of(shared) < _BYTES_WORTH_A_FORK:
            shared = []
        for done in in_parallel(self._read_apart, shared):
            add_up(summary, done)
            yield
        with SpanImporter(self._log, summary) as spans:
            importer = self._importer(summary, spans)
            for each in wanted:
                if not (shared and each[0].reader.logs_are_independent):
                    yield
                    self._read(importer, each, summary)
            spans.finish(at_once=self._options.settle)

    def _read_apart(self, wanted: Wanted) -> ImportSummary:
        with SpanImporter(self._log, summary := ImportSummary()) as spans:
            self._read(self._importer(summary, spans), wanted, summary)
        return summary

    def _importer(self, summary: ImportSummary, spans: SpanImporter) -> LogImporter:
        return LogImporter(
            self._log, summary, spans, self._projects, self._idle_before, self._options.bookmarks
        )

    def _read(self, importer: LogImporter, wanted: Wanted, summary: ImportSummary) -> None:
        source, stamp = wanted
        with _noting_problems(source, summary):
            seen = self._keeper.look_at(source.reader, source.path)
            bookmark = importer.read(source, stamp, self._options.repeat_errors)
            self._keeper.keep(seen, bookmark, key=source.key, stamp=stamp)

    def _skip_if_unchanged(self, source: FoundLog, stamp: str, summary: ImportSummary) -> bool:
        """Whether a reading would give nothing new. If so, the summary gets what the last one gave."""
        with self._log.snapshot() as snapshot:
            cursor = snapshot.cursor(source.key)
            if not cursor or cursor.stamp != stamp or self._keeper.is_behind(snapshot, source.key, stamp):
                return False
        if cursor.undecided_since and cursor.undecided_since < self._idle_before:
            return False
        if cursor.error_count and self._options.repeat_errors:
            if not (known := flaws.recall(self._log.home, source, stamp)):
                return False
            known.report(summary)
        summary.known += cursor.events
        return True

    def _ends_before(self, source: FoundLog, since: datetime) -> bool:
        """Whether all records are older than `since`. A copied log's file time would mislead."""
        # Readers remember what they have reported, so looking ahead takes one of its own.
        reader = self._lookahead_readers.setdefault(source.reader.runtime, type(source.reader)())
        reading = guarded(source.path, None, reader.read, source.path)
        newest = max(filter(None, (time for item in reading for time in _times_in(item))), default=None)
        return newest is not None and newest.timestamp() < since.timestamp()


@contextmanager
def _noting_problems(source: FoundLog, summary: ImportSummary) -> Iterator[None]:
    """A log that cannot be read costs no other."""
    try:
        yield
    except OSError as error:
        summary.problems.append(problem_with(source.path, error))
    except Unreadable as error:
        summary.problems.append(error.problem)
    except SHAPE_ERRORS as error:
        summary.problems.append(Problem(source.path, None, describe(error)))


def _size_of(wanted: list[Wanted]) -> int:
    size = 0
    for source, _ in wanted:
        with suppress(OSError):
            size += source.path.stat().st_size
    return size


def _times_in(item: object) -> list[datetime | None]:
    if isinstance(item, SpanBatch):
        return [span.end for span in item.spans]
    return [item.time] if isinstance(item, Event) else []


def is_admitted(source: FoundLog, projects: Projects) -> bool:
    return projects == Projects() or projects.admits(source.reader.project(source.path))
