"""Streams one log's events into the ledger. It adds only what is new, and never overwrites."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path

from ledger.config.environment import host, login
from ledger.config.settings import Projects
from ledger.entry_fields import FIRST_EDITION, Fields
from ledger.events import Event, EventRetracted, SourceDamaged, TaskStarted
from ledger.ids import digest
from ledger.ingest.corrections.planning import Rereading
from ledger.ingest.logs import changes
from ledger.ingest.logs.bookmarks import Bookmarks, Progress
from ledger.ingest.logs.finding import FoundLog, problem_with
from ledger.ingest.logs.flaws import Flaws, remember
from ledger.ingest.logs.spans import SpanImporter
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.logs.writing import BATCH_SIZE, ImportWriter
from ledger.ingest.originals.cleaning import Cleaner
from ledger.redaction.fingerprints import layout_of
from ledger.sources.reader import (
    Bookmark,
    Caveat,
    Diagnostic,
    ImportContext,
    Problem,
    Reading,
    Skipped,
    SpanBatch,
    Unrecognised,
)
from ledger.sources.records import guarded
from ledger.store import ImportCursor, Log
from ledger.store.cursors import ImportedIds
from ledger.store.retractions import retractions


@dataclass
class _Tally:
    """The counts, ids and problems of one reading of one log."""

    events: int = 0
    flaws: Flaws = field(default_factory=Flaws)
    ids: set[str] = field(default_factory=set)
    fingerprinted: set[str] = field(default_factory=set)
    layouts: set[str] = field(default_factory=set)
    """The paths of the files that their runtime has rewritten."""
    task_by_file: dict[str, str] = field(default_factory=dict)
    gaps: set[tuple[str, int | None]] = field(default_factory=set)
    """The places whose damage the reader has recorded itself."""
    bookmark: Bookmark = field(default_factory=lambda: Bookmark(None, None, whole=True))

    @property
    def is_decided(self) -> bool:
        """Whether the reading left nothing out and waits for nothing."""
        is_readable = all(problem.line for problem in self.flaws.problems)
        return is_readable and self.bookmark.whole and not self.bookmark.undecided_since

    def count(self, event: Event) -> None:
        self.events += 1
        self.ids.add(event.id)
        if source := event.source:
            self.task_by_file.setdefault(source.path, event.task)
            if isinstance(event, SourceDamaged):
                self.gaps.add((source.path, source.line))
            if source.fingerprint:
                self.fingerprinted.add(event.id)
                if layout_of(source.fingerprint):
                    self.layouts.add(source.path)


class LogImporter:
    """Reads logs one by one, and records what is new, edited, removed or damaged in each."""

    def __init__(
        self,
        log: Log,
        summary: ImportSummary,
        spans: SpanImporter,
        projects: Projects,
        idle_before: datetime,
        bookmarks: Bookmarks | None = None,
    ) -> None:
        self._log, self._summary, self._spans = log, summary, spans
        self._projects, self._idle_before, self._bookmarks = projects, idle_before, bookmarks
        redact = Cleaner(log.content_filter().redactor).value
        self._context = ImportContext(self._recorded, self._events_of, projects.admits, idle_before, redact)
        self.writer = ImportWriter(log, summary)

    def read(self, source: FoundLog, stamp: str, repeat_errors: bool = True) -> Bookmark:
        # Fetched first: whatever another import saw before this reading began must still be in the files.
        with self._log.snapshot() as snapshot:
            cursor, earlier = snapshot.cursor(source.key), snapshot.imported_ids(source.key)
        before = self._bookmarks and self._bookmarks.take(self._log.home, source, earlier, self._projects)
        is_current = bool(before) or _is_current(source, earlier.all())
        grew_at = self._last_growth(source, stamp, cursor) if is_current else None
        source.reader.context = replace(self._context, idle_before=None) if grew_at else self._context
        resumed = self._resume(source, earlier, before, repeat_errors) if before else None
        progress = resumed or self._read_from_start(source, earlier.all(), is_new=not cursor)
        if not self._summary.dry_run:
            undecided = progress.bookmark.undecided_since
            cursor = ImportCursor(
                stamp, progress.events, len(progress.flaws), undecided and (grew_at or undecided)
            )
            self._log.save_cursor(source.key, cursor, progress.ids)
            remember(self._log.home, source, stamp, progress.flaws)
            if self._bookmarks:
                self._bookmarks.keep(self._log.home, source, progress, was_resumed=resumed is not None)
        return progress.bookmark

    def _read_from_start(self, source: FoundLog, earlier: set[str], *, is_new: bool) -> Progress:
        events = self._events(source, source.reader.read(source.path), tally := _Tally())
        is_current = _is_current(source, earlier)
        if (is_current or is_new) and self._add(source, events, tally, until_older=not is_current):
            ids = self._compare(source, earlier, tally)
        else:
            ids = self._correct(source, earlier, tally := _Tally())
        files = frozenset(map(str, source.reader.files(source.path)))
        progress = Progress(
            tally.bookmark, tally.events, ImportedIds.of(ids), files, tally.flaws, self._projects
        )
        # A correction that is not finished takes a whole reading again.
        return replace(progress, is_resumable=_is_current(source, ids))

    def _resume(
        self, source: FoundLog, earlier: ImportedIds, before: Progress, repeat_errors: bool
    ) -> Progress | None:
        """Go on from a bookmark. None if the log has changed otherwise than by growing."""
        if not (reading := source.reader.resume(source.path, before.bookmark)):
            return None
        self._add(source, self._events(source, reading, tally := _Tally()), tally, until_older=False)
        files = frozenset(map(str, source.reader.files(source.path)))
        now, since = (
            tally.fingerprinted | _file_marks(files - before.files),
            earlier.since(before.ids) or set(),
        )
        # Other imports may have read beyond the bookmark. Only a whole reading can say what became of that.
        if since - now - tally.ids:
            self._summary.known -= tally.events
            return None
        self._summary.known += before.events
        if repeat_errors:
            before.flaws.report(self._summary)
        events, flaws = before.events + tally.events, before.flaws + tally.flaws
        return Progress(tally.bookmark, events, earlier.plus(now - since), files, flaws, self._projects)

    def read_whole(self, source: FoundLog) -> tuple[list[Event], bool] | None:
        """A log's events, unstored, and whether its reading is decided. None if any of it is excluded."""
        projects = [source.reader.project(source.path)]

        def admit_and_note(project: str | None) -> bool:
            projects.append(project)
            return True

        source.reader.context, tally = replace(self._context, admits=admit_and_note), _Tally()
        events = list(self._events(source, source.reader.read(source.path), tally))
        return (events, tally.is_decided) if all(map(self._projects.admits, projects)) else None

    def _add(self, source: FoundLog, events: Iterator[Event], tally: _Tally, *, until_older: bool) -> bool:
        """Stream the events in. False if an earlier edition turns out to have read this log elsewhere."""
        edition = source.reader.edition
        while batch := list(islice(events, BATCH_SIZE)):
            if until_older and self._has_older_reading(batch, edition):
                return False
            self._store(batch, edition, source, tally)
        return True

    def _has_older_reading(self, events: list[Event], edition: int) -> bool:
        with self._log.snapshot() as snapshot:
            known = snapshot.positions_of([event.id for event in events]).values()
            return any(snapshot.at(position).edition < edition for position in known)

    def _correct(self, source: FoundLog, earlier: set[str], tally: _Tally) -> set[str]:
        """Correct what an earlier edition of the reader recorded. Returns the ids for the next cursor."""
        read = list(self._events(source, source.reader.read(source.path), tally))
        files = frozenset(source.reader.files(source.path))
        with self._log.snapshot() as snapshot:
            gone = filter(None, map(snapshot.with_id, earlier - tally.ids))
            tasks = frozenset(record.task for record in gone)
        lacks_files = any(name.startswith("file:") for name in earlier - _file_marks(files))
        reader = source.reader
        reading = Rereading(
            read,
            reader.edition,
            files,
            tasks,
            reader.append_only,
            tally.is_decided,
            lacks_files,
            virtual=reader.virtual,
        )
        self.writer.correct(reading, _writer(source), partial(self._refuse, source, tally))
        if not tally.is_decided:  # The next import takes it up again.
            return earlier - {_edition_mark(source)}
        return _basis_for_next(source, tally)

    def _last_growth(self, source: FoundLog, stamp: str, cursor: ImportCursor | None) -> datetime | None:
        """When the log last grew, if that was recently. At its first import, only its records can tell."""
        if not cursor:
            return None
        grew_at = (
            cursor.undecided_since
            if cursor.stamp == stamp
            else datetime.fromtimestamp(source.stamp()[1], UTC)
        )
        return grew_at if grew_at and grew_at >= self._idle_before else None

    def _compare(self, source: FoundLog, earlier: set[str], tally: _Tally) -> set[str]:
        """Record what was removed since the last import, and return what to compare the next with."""
        now = _basis_for_next(source, tally)
        # A file that its runtime has rewritten need not give the same events.
        is_comparable = _layout_mark(tally) in earlier
        if is_comparable and not tally.is_decided:
            return earlier | now
        gone = earlier - tally.ids - now
        # Runtimes clean up whole files. Whatever rested on one of those is gone without an edit.
        if is_comparable and not any(name.startswith("file:") for name in gone):
            with self._log.snapshot() as snapshot:
                removals = list(changes.removals(snapshot, gone, source.reader.edition))
            self._store([_with_edition(each, source) for each in removals], FIRST_EDITION, source, tally)
        return now

    def _recorded(self, event: str) -> Fields | None:
        with self._log.snapshot() as snapshot:
            record = snapshot.with_id(event)
        return record.entry if record else None

    def _events_of(self, task: str) -> list[Fields]:
        with self._log.snapshot() as snapshot:
            records = list(snapshot.of_task(task))
        retracted = retractions(records)
        return [
            record.fields | {"id": record.event_id}
            for record in records
            if record.writer.startswith("import:")
            and record.id not in retracted
            and record.kind in changes.READ_KINDS
        ]

    def _events(self, source: FoundLog, reading: Reading, tally: _Tally) -> Iterator[Event]:
        try:
            for item in guarded(source.path, None, lambda: reading):
                if isinstance(item, Event):
                    tally.count(item)
                    yield _with_edition(_with_host_and_person(item) if source.local else item, source)
                else:
                    self._note(item, source, tally)
        except OSError as error:
            self._report(problem_with(source.path, error), tally)
        for damage in _damage(tally, set(source.reader.files(source.path))) if tally.flaws.problems else ():
            yield _with_edition(damage, source)

    def _note(self, item: Diagnostic | SpanBatch | Bookmark, source: FoundLog, tally: _Tally) -> None:
        match item:
            case Problem():
                self._report(item, tally)
            case Caveat():
                self._summary.caveats.append(item)
            case SpanBatch():
                before = self._spans.events
                for cause in self._spans.take(item.spans):
                    self._report(Problem(source.path, item.line, cause), tally)
                tally.events += self._spans.events - before
            case Unrecognised():
                self._summary.unrecognised[item.record_type] += 1
                tally.flaws.unrecognised[item.record_type] += 1
            case Skipped():
                self._summary.skipped[item.reason] += 1
            case Bookmark():
                tally.bookmark = item

    def _report(self, problem: Problem, tally: _Tally) -> None:
        self._summary.problems.append(problem)
        tally.flaws.problems.append(problem)

    def _store(self, events: list[Event], edition: int, source: FoundLog, tally: _Tally) -> None:
        def refuse(event: Event, cause: str) -> None:
            self._refuse(source, tally, event, cause)
            if event.source:  # The pipeline has left a marker.
                tally.gaps.add((event.source.path, event.source.line))

        self.writer.add(
            events, _writer(source), changes.LogRules(edition, self._log.content_filter()), refuse
        )

    def _refuse(self, source: FoundLog, tally: _Tally, event: Event, cause: str) -> None:
        where = (Path(event.source.path), event.source.line) if event.source else (source.path, None)
        self._report(Problem(*where, cause), tally)


def _writer(source: FoundLog) -> str:
    return f"import:{source.reader.runtime}"


def _with_edition(event: Event, source: FoundLog) -> Event:
    """The event with its reader's edition. A reader's own retraction holds for all, and gets none."""
    edition = source.reader.edition
    is_plain = edition == FIRST_EDITION or isinstance(event, EventRetracted)
    return event if is_plain else event.model_copy(update={"edition": edition})


def _basis_for_next(source: FoundLog, tally: _Tally) -> set[str]:
    """What a cursor keeps: the ids of the events that can be missed, and marks for what they rest on."""
    if not source.reader.append_only:
        return {_edition_mark(source)}
    marks = {_edition_mark(source), _layout_mark(tally), *_file_marks(source.reader.files(source.path))}
    return tally.fingerprinted | marks


def _is_current(source: FoundLog, ids: set[str]) -> bool:
    """Whether the cursor with these ids was left by the reader's present edition."""
    return source.reader.edition == FIRST_EDITION or _edition_mark(source) in ids


def _edition_mark(source: FoundLog) -> str:
    return f"edition:{source.reader.edition}"


def _layout_mark(tally: _Tally) -> str:
    return f"layouts:{digest(sorted(tally.layouts))}"


def _file_marks(files: Iterable[Path | str]) -> set[str]:
    return {f"file:{digest(str(file))}" for file in files}


def _damage(tally: _Tally, files: set[Path]) -> Iterator[SourceDamaged]:
    """A `source.damaged` for each unreadable line.

    A problem without a line may be transient, as when a runtime replaces a file just as it is read.
    """
    first_task = next(iter(tally.task_by_file.values()), None)
    for problem in tally.flaws.problems:
        task = tally.task_by_file.get(str(problem.path), first_task)
        if (
            task
            and problem.line
            and problem.path in files
            and (str(problem.path), problem.line) not in tally.gaps
        ):
            yield changes.damage(task, problem)


def _with_host_and_person(event: Event) -> Event:
    """Add this host and user to a task's start. Only for logs in the user's own runtime folder."""
    if not isinstance(event, TaskStarted):
        return event
    return event.model_copy(update={"host": event.host or host(), "person": event.person or login()})
