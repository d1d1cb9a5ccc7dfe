"""Streams one log's events into the ledger. It adds only what is new, and never overwrites."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from ledger.events import Event, SourceChanged, SourceDamaged, TaskStarted
from ledger.events.ids import digest
from ledger.recording.imports import changes
from ledger.recording.imports.finding import FoundLog, problem_with
from ledger.recording.imports.spans import SpanIntake
from ledger.recording.imports.summary import ImportSummary
from ledger.recording.whereabouts import host, login
from ledger.sources.reader import Caveat, Problem, SpanBatch, Unrecognised
from ledger.sources.records import guarded
from ledger.store import Cursor, Log, Rejected

_BATCH = 500


@dataclass
class _Tally:
    """Of one reading of one log."""

    events: int = 0
    troubles: int = 0
    problems: list[Problem] = field(default_factory=list)
    fingerprinted: set[str] = field(default_factory=set)
    task_by_file: dict[str, str] = field(default_factory=dict)

    def count(self, event: Event, *, append_only: bool) -> None:
        self.events += 1
        if event.source:
            self.task_by_file.setdefault(event.source.path, event.task)
            if append_only and event.source.fingerprint:
                self.fingerprinted.add(event.id)


class Intake:
    def __init__(self, log: Log, summary: ImportSummary, spans: SpanIntake) -> None:
        self._log = log
        self._spans = spans
        self._summary = summary
        self._rehearsed: set[str] = set()

    def read(self, source: FoundLog, stamp: str) -> None:
        # Fetched first: whatever another import saw before this reading began must still be in the files.
        with self._log.snapshot() as snapshot:
            earlier = snapshot.imported_ids(source.key)
        tally = _Tally()
        source.reader.recorded = self._recorded
        events = self._events(source, tally)
        while batch := list(islice(events, _BATCH)):
            self._store(self._news(batch), source, tally)
        files = set(source.reader.files(source.path))
        # Runtimes clean up whole files. Whatever rested on one of those is gone without an edit.
        marks = {f"file:{digest(str(file))}" for file in files} if source.reader.append_only else set()
        gone = earlier - tally.fingerprinted - marks
        whole = all(problem.line for problem in tally.problems)
        noticed: list[Event] = list(_damage(tally, files))
        if whole and not any(name.startswith("file:") for name in gone):
            with self._log.snapshot() as snapshot:
                noticed += changes.removals(snapshot, gone)
        self._store(self._news(noticed), source, tally)
        if not self._summary.dry_run:
            ids = tally.fingerprinted | marks | (set() if whole else earlier)
            self._log.save_cursor(source.key, Cursor(stamp, tally.events, tally.troubles), ids)

    def _recorded(self, event: str) -> dict[str, Any] | None:
        with self._log.snapshot() as snapshot:
            record = snapshot.with_id(event)
        return record.entry if record else None

    def _events(self, source: FoundLog, tally: _Tally) -> Iterator[Event]:
        try:
            for item in guarded(source.path, None, source.reader.read, source.path):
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
                    case _:
                        tally.count(item, append_only=source.reader.append_only)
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
        with self._log.snapshot() as snapshot:
            for event in events:
                known = snapshot.with_id(event.id)
                if known is None:
                    news.append(event)
                elif (edit := changes.edit(event, known)) and not snapshot.with_id(edit.id):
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
        elif not isinstance(event, SourceDamaged):
            self._summary.added += 1
            self._summary.new_tasks += isinstance(event, TaskStarted)


def _damage(tally: _Tally, files: set[Path]) -> Iterator[SourceDamaged]:
    """A problem without a line may pass, as when a runtime replaces a file just as it is read."""
    first_task = next(iter(tally.task_by_file.values()), None)
    for problem in tally.problems:
        task = tally.task_by_file.get(str(problem.path), first_task)
        if task and problem.line and problem.path in files:
            yield changes.damage(task, problem)


def _located(started: TaskStarted) -> TaskStarted:
    """A log in this user's own runtime folder was written here, for them. Of a copy, nothing is assumed."""
    return started.model_copy(update={"host": started.host or host(), "person": started.person or login()})
