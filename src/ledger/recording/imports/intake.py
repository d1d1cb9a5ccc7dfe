"""Streams one log's events into the ledger. It adds only what is new, and never overwrites."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from ledger.configuration.settings import Projects
from ledger.events import Event, EventRetracted, SourceChanged, SourceDamaged, TaskStarted
from ledger.events.division import Fields
from ledger.events.ids import digest
from ledger.recording.imports import changes
from ledger.recording.imports.bookmarks import Bookmarks
from ledger.recording.imports.finding import FoundLog, problem_with
from ledger.recording.imports.spans import SpanIntake
from ledger.recording.imports.summary import ImportSummary
from ledger.recording.whereabouts import host, login
from ledger.sources.reader import (
    Bookmark,
    Caveat,
    ImportContext,
    Problem,
    Reading,
    Skipped,
    SpanBatch,
    Unrecognised,
)
from ledger.sources.records import guarded
from ledger.store import Cursor, Log, Rejected

_BATCH = 500


@dataclass
class _Tally:
    """Of one reading of one log."""

    events: int = 0
    troubles: int = 0
    problems: list[Problem] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    fingerprinted: set[str] = field(default_factory=set)
    layouts: set[str] = field(default_factory=set)
    """The files that their runtime has rewritten."""
    task_by_file: dict[str, str] = field(default_factory=dict)
    gaps: set[tuple[str, int | None]] = field(default_factory=set)
    """The places whose damage the reader has recorded itself."""
    bookmark: Bookmark = field(default_factory=lambda: Bookmark(None, None, whole=True))

    def count(self, event: Event) -> None:
        self.events += 1
        self.ids.add(event.id)
        if source := event.source:
            self.task_by_file.setdefault(source.path, event.task)
            if isinstance(event, SourceDamaged):
                self.gaps.add((source.path, source.line))
            if source.fingerprint:
                self.fingerprinted.add(event.id)
                if changes.layout_of(source.fingerprint):
                    self.layouts.add(source.path)


class Intake:
    def __init__(
        self,
        log: Log,
        summary: ImportSummary,
        spans: SpanIntake,
        projects: Projects,
        idle_before: datetime,
        bookmarks: Bookmarks | None,
    ) -> None:
        self._log, self._summary, self._spans = log, summary, spans
        self._projects, self._idle_before, self._bookmarks = projects, idle_before, bookmarks
        self._context = ImportContext(self._recorded, self._events_of, projects.admits, idle_before)
        self._rehearsed: set[str] = set()

    def read(self, source: FoundLog, stamp: str) -> Bookmark:
        # Fetched first: whatever another import saw before this reading began must still be in the files.
        with self._log.snapshot() as snapshot:
            cursor, earlier = snapshot.cursor(source.key), snapshot.imported_ids(source.key)
        grew_at = self._last_growth(source, stamp, cursor)
        source.reader.context = replace(self._context, idle_before=None) if grew_at else self._context
        bookmark = self._bookmarks and self._bookmarks.take(source, cursor, self._projects)
        rest = source.reader.resume(source.path, bookmark) if bookmark else None
        tally = _Tally(cursor.events, cursor.troubles) if rest and cursor else _Tally()
        events = self._events(source, rest or source.reader.read(source.path), tally)
        while batch := list(islice(events, _BATCH)):
            self._store(self._news(batch), source, tally)
        files = set(source.reader.files(source.path))
        self._store(self._news(list(_damage(tally, files))), source, tally)
        ids = self._compare(source, files, earlier, tally, is_partial=rest is not None)
        if not self._summary.dry_run:
            undecided = tally.bookmark.undecided_since
            cursor = Cursor(stamp, tally.events, tally.troubles, undecided and (grew_at or undecided))
            self._log.save_cursor(source.key, cursor, ids)
            if self._bookmarks:
                self._bookmarks.keep(source, tally.bookmark, cursor, self._projects)
        return tally.bookmark

    def _last_growth(self, source: FoundLog, stamp: str, cursor: Cursor | None) -> datetime | None:
        """When the log last grew, if that was recently. At its first import, only its records can tell."""
        if not cursor:
            return None
        grew_at = (
            cursor.undecided_since
            if cursor.stamp == stamp
            else datetime.fromtimestamp(source.stamp()[1], UTC)
        )
        return grew_at if grew_at and grew_at >= self._idle_before else None

    def _compare(
        self, source: FoundLog, files: set[Path], earlier: set[str], tally: _Tally, *, is_partial: bool
    ) -> set[str]:
        """Record what was removed since the last import, and return what to compare the next with."""
        if not source.reader.append_only:
            return set()
        marks = {f"file:{digest(str(file))}" for file in files}
        # Another edition of the reader, or another layout of a file, need not give the same events.
        terms = {f"terms:{digest([source.reader.edition, sorted(tally.layouts)])}"}
        is_decided = tally.bookmark.whole and not tally.bookmark.undecided_since
        if is_partial or (
            terms <= earlier and not (is_decided and all(each.line for each in tally.problems))
        ):
            return earlier | tally.fingerprinted | marks
        gone = earlier - tally.ids - marks - terms
        # Runtimes clean up whole files. Whatever rested on one of those is gone without an edit.
        if terms <= earlier and not any(name.startswith("file:") for name in gone):
            with self._log.snapshot() as snapshot:
                removals: list[Event] = list(changes.removals(snapshot, gone))
            self._store(self._news(removals), source, tally)
        return tally.fingerprinted | marks | terms

    def _recorded(self, event: str) -> Fields | None:
        with self._log.snapshot() as snapshot:
            record = snapshot.with_id(event)
        return record.entry if record else None

    def _events_of(self, task: str) -> list[Fields]:
        with self._log.snapshot() as snapshot:
            records = list(snapshot.of_task(task))
        retracted = {record.entry["event"] for record in records if record.entry["kind"] == "event.retracted"}
        return [
            record.fields
            for record in records
            if record.entry["writer"].startswith("import:")
            and record.entry["id"] not in retracted
            and record.entry["kind"] not in ("event.retracted", "source.changed")
        ]

    def _events(self, source: FoundLog, reading: Reading, tally: _Tally) -> Iterator[Event]:
        try:
            for item in guarded(source.path, None, lambda: reading):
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
                        tally.troubles += 1
                    case Skipped():
                        self._summary.skipped[item.reason] += 1
                    case Bookmark():
                        tally.bookmark = item
                    case _:
                        tally.count(item)
                        yield _located(item) if source.local and isinstance(item, TaskStarted) else item
        except OSError as error:
            self._report(problem_with(source.path, error), tally)

    def _report(self, problem: Problem, tally: _Tally) -> None:
        self._summary.problems.append(problem)
        tally.troubles += 1
        tally.problems.append(problem)

    def _news(self, events: list[Event]) -> list[Event]:
        """Leave out what the log has, and put a `source.changed` in place of what it has otherwise."""
        news: list[Event] = []
        screen = self._log.screen()
        with self._log.snapshot() as snapshot:
            for event in events:
                known = snapshot.with_id(event.id)
                if known is None:
                    news.append(event)
                elif (edit := changes.edit(event, known, screen)) and not snapshot.with_id(edit.id):
                    news.append(edit)
                else:
                    self._summary.known += 1
        return news

    def _store(self, events: list[Event], source: FoundLog, tally: _Tally) -> None:
        if self._summary.dry_run:
            for event in events:
                self._count(event, new=event.id not in self._rehearsed)
                self._rehearsed.add(event.id)
            return
        while events:
            try:
                outcomes = self._log.append(
                    events, writer=f"import:{source.reader.runtime}", compare_known=False
                )
            except Rejected as rejection:
                place = events.pop(rejection.index).source
                where = (Path(place.path), place.line) if place else (source.path, None)
                self._report(Problem(*where, str(rejection)), tally)
                continue
            for event, outcome in zip(events, outcomes, strict=True):
                self._count(event, new=outcome.new)
            return

    def _count(self, event: Event, *, new: bool) -> None:
        if not new:
            self._summary.known += 1
        elif isinstance(event, SourceChanged):
            self._summary.changed += 1
        elif isinstance(event, EventRetracted):
            self._summary.retracted += 1
        elif not isinstance(event, SourceDamaged):
            self._summary.added += 1
            self._summary.new_tasks += isinstance(event, TaskStarted)


def _damage(tally: _Tally, files: set[Path]) -> Iterator[SourceDamaged]:
    """A problem without a line may pass, as when a runtime replaces a file just as it is read."""
    first_task = next(iter(tally.task_by_file.values()), None)
    for problem in tally.problems:
        task = tally.task_by_file.get(str(problem.path), first_task)
        if (
            task
            and problem.line
            and problem.path in files
            and (str(problem.path), problem.line) not in tally.gaps
        ):
            yield changes.damage(task, problem)


def _located(started: TaskStarted) -> TaskStarted:
    """A log in this user's own runtime folder was written here, for them. Of a copy, nothing is assumed."""
    return started.model_copy(update={"host": started.host or host(), "person": started.person or login()})
