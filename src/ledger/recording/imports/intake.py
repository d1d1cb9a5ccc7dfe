"""Streams one log's events into the ledger. It adds only what is new, and never overwrites."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ledger.events import Event, SourceChanged, TaskStarted
from ledger.recording.imports import changes
from ledger.recording.imports.finding import FoundLog, problem_with
from ledger.recording.imports.summary import ImportSummary
from ledger.recording.whereabouts import host, login
from ledger.sources.reader import Caveat, Problem, Unrecognised
from ledger.sources.records import guarded
from ledger.store import Cursor, Log, Rejected

_BATCH = 500


@dataclass
class _Tally:
    """Of one reading of one log."""

    events: int = 0
    troubles: int = 0
    whole: bool = True
    fingerprinted: set[str] = field(default_factory=set)


class Intake:
    def __init__(self, log: Log, summary: ImportSummary) -> None:
        self._log = log
        self._summary = summary
        self._rehearsed: set[str] = set()

    def read(self, source: FoundLog, stamp: str) -> None:
        # Fetched first: whatever another import saw before this reading began must still be in the files.
        with self._log.snapshot() as snapshot:
            earlier = snapshot.imported_ids(source.key)
        tally = _Tally()
        events = self._events(source, tally)
        while batch := list(islice(events, _BATCH)):
            self._store(self._news(batch), source, tally)
        if tally.whole:
            with self._log.snapshot() as snapshot:
                removals: list[Event] = list(changes.removals(snapshot, earlier - tally.fingerprinted))
            self._store(self._news(removals), source, tally)
        if not self._summary.dry_run:
            ids = tally.fingerprinted if tally.whole else tally.fingerprinted | earlier
            self._log.save_cursor(source.key, Cursor(stamp, tally.events, tally.troubles), ids)

    def _events(self, source: FoundLog, tally: _Tally) -> Iterator[Event]:
        try:
            for item in guarded(source.path, None, source.reader.read, source.path):
                match item:
                    case Problem():
                        self._report(item, tally)
                    case Caveat():
                        self._summary.caveats.append(item)
                    case Unrecognised():
                        self._summary.unrecognised[item.record_type] += 1
                        tally.troubles += 1
                    case _:
                        tally.events += 1
                        if source.reader.append_only and item.source and item.source.fingerprint:
                            tally.fingerprinted.add(item.id)
                        yield _located(item) if source.local and isinstance(item, TaskStarted) else item
        except OSError as error:
            self._report(problem_with(source.path, error), tally)

    def _report(self, problem: Problem, tally: _Tally) -> None:
        self._summary.problems.append(problem)
        tally.troubles += 1
        tally.whole &= problem.line is not None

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
        else:
            self._summary.added += 1
            self._summary.new_tasks += isinstance(event, TaskStarted)


def _located(started: TaskStarted) -> TaskStarted:
    """A log in this user's own runtime folder was written here, for them. Of a copy, nothing is assumed."""
    return started.model_copy(update={"host": started.host or host(), "person": started.person or login()})
