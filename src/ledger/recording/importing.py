"""Imports runtimes' logs. Importing again adds only what is new, and never overwrites."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ledger.events import Event, SourceChanged, TaskStarted, event_id
from ledger.events.division import as_fields
from ledger.recording.finding import find_logs
from ledger.sources.reader import Caveat, Problem, Reader, Reading, Unrecognised
from ledger.sources.records import guarded
from ledger.store import Log, Record, Rejected

Progress = Callable[[int, int], None]

_BATCH = 500


@dataclass
class ImportSummary:
    logs: Counter[str] = field(default_factory=Counter)
    """How many were read, by runtime."""
    added: int = 0
    known: int = 0
    changed: int = 0
    """Records that differ from their earlier import. Each is now a `source.changed` event."""
    new_tasks: int = 0
    unrecognised: Counter[str] = field(default_factory=Counter)
    """Well-formed records that no reader knows, by type."""
    problems: list[Problem] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)


def import_logs(log: Log, paths: Sequence[Path], progress: Progress | None = None) -> ImportSummary:
    found = find_logs(paths)
    run = _Import(log, ImportSummary(problems=found.problems))
    for done, (reader, path) in enumerate(found.logs):
        if progress:
            progress(done, len(found.logs))
        run.read(reader, path)
    # A reader may meet the same damage on its way to several logs.
    run.summary.problems = list(dict.fromkeys(run.summary.problems))
    run.summary.caveats = list(dict.fromkeys(run.summary.caveats))
    return run.summary


class _Import:
    def __init__(self, log: Log, summary: ImportSummary) -> None:
        self._log = log
        self.summary = summary

    def read(self, reader: Reader, path: Path) -> None:
        self.summary.logs[reader.runtime] += 1
        events = self._events(guarded(path, None, reader.read, path), path)
        while batch := list(islice(events, _BATCH)):
            self._store(self._news(batch), path, writer=f"import:{reader.runtime}")

    def _events(self, reading: Reading, path: Path) -> Iterator[Event]:
        try:
            for item in reading:
                match item:
                    case Problem():
                        self.summary.problems.append(item)
                    case Caveat():
                        self.summary.caveats.append(item)
                    case Unrecognised():
                        self.summary.unrecognised[item.record_type] += 1
                    case _:
                        yield item
        except OSError as error:
            self.summary.problems.append(
                Problem(Path(error.filename or path), None, error.strerror or str(error))
            )

    def _news(self, events: list[Event]) -> list[Event]:
        """Leave out what the log has, and put a `source.changed` in place of what it has otherwise."""
        news: list[Event] = []
        with self._log.snapshot() as snapshot:
            for event in events:
                known = snapshot.with_id(event.id)
                if known is None:
                    news.append(event)
                elif change := _change(event, known):
                    news.append(change)
                else:
                    self.summary.known += 1
        return news

    def _store(self, events: list[Event], path: Path, writer: str) -> None:
        while events:
            try:
                outcomes = self._log.append(events, writer=writer, compare_known=False)
            except Rejected as rejection:
                source = events.pop(rejection.index).source
                where = (Path(source.path), source.line) if source else (path, None)
                self.summary.problems.append(Problem(*where, str(rejection)))
                continue
            for event, outcome in zip(events, outcomes, strict=True):
                self._count(event, new=outcome.new)
            return

    def _count(self, event: Event, *, new: bool) -> None:
        if not new:
            self.summary.known += 1
        elif isinstance(event, SourceChanged):
            self.summary.changed += 1
        else:
            self.summary.added += 1
            self.summary.new_tasks += isinstance(event, TaskStarted)


def _change(event: Event, known: Record) -> SourceChanged | None:
    """An erased event has lost its fingerprint, so its text never comes back this way."""
    before = known.content.get("source", {}).get("fingerprint")
    now = event.source and event.source.fingerprint
    if not before or not now or before == now:
        return None
    # With the erasable salt in it, this id does not let anyone test a guess at the text.
    change_id = event_id(event.task, "source.changed", event.id, (known.salt or b"").hex(), now)
    return SourceChanged(
        task=event.task, id=change_id, event=event.id, found=as_fields(event), source=event.source
    )
