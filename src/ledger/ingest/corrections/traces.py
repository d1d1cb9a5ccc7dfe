"""Corrects what an earlier edition made of OpenTelemetry traces, by receiving their originals again."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from ledger.events import Event, EventRetracted, SourceChanged
from ledger.ingest.corrections.planning import Rereading
from ledger.ingest.corrections.scratch import scratch
from ledger.ingest.logs.summary import ImportSummary
from ledger.ingest.logs.writing import ImportWriter
from ledger.ingest.originals.restoring import KeptTrace, kept_traces
from ledger.ingest.spans import keeping
from ledger.ingest.spans.receiving import receive
from ledger.sources.otlp.ancestry import Frames
from ledger.sources.otlp.placing import possible_ids
from ledger.sources.otlp.step import EDITION, Outline
from ledger.sources.reader import Problem
from ledger.store import Log

Outlines = dict[str, Outline]


@dataclass
class _Reading:
    """The new reading of one writer's traces, and what the earlier one has left."""

    events: list[Event] = field(default_factory=list)
    outlines: dict[str, Outlines] = field(default_factory=dict)
    tasks: set[str] = field(default_factory=set)
    superseded: set[str] = field(default_factory=set)
    altered: set[str] = field(default_factory=set)

    def add(self, kept: KeptTrace, before: Outlines, now: Outlines, events: list[Event]) -> None:
        self.events += events
        self.outlines[kept.trace] = now
        self.tasks.update(each.task for each in before.values() if each.task)
        self.superseded.update(_ids_from(Frames(kept.trace, before), before))
        self.altered.update(_ids_from(Frames(kept.trace, now), kept.altered))

    def as_rereading(self) -> Rereading:
        retracted = {event.event for event in self.events if isinstance(event, EventRetracted)}
        read = (each for each in self.events if not isinstance(each, SourceChanged | EventRetracted))
        return Rereading(
            [event for event in read if event.id not in retracted],
            EDITION,
            frozenset(),
            frozenset(self.tasks),
            append_only=True,
            is_decided=True,
            altered=frozenset(self.altered),
            superseded=frozenset(self.superseded),
        )


def reread_traces(
    log: Log, summary: ImportSummary, *, task: str | None = None, only: Collection[str] | None = None
) -> tuple[int, int]:
    """Correct all traces, those of a task's family, or some. Returns how many were found and passed over."""
    found = passed_over = 0
    readings: dict[str, _Reading] = defaultdict(_Reading)
    if not log.exists:
        return 0, 0
    with scratch(log) as folder, closing(Log(folder)) as again:
        for kept in kept_traces(log, task, only):
            with log.snapshot() as snapshot:
                before, waiting = (
                    keeping.resolved_in(snapshot, kept.trace),
                    snapshot.spans.waiting_outlines(kept.trace),
                )
            found += 1
            if waiting or not _is_whole(kept, before):
                passed_over += 1
            elif any(each.edition < EDITION for each in before.values()):
                events = receive(again, kept.spans, writer=kept.writer, keep_originals=False).added
                with again.snapshot() as snapshot:
                    now = keeping.resolved_in(snapshot, kept.trace)
                if is_resolved := now.keys() >= before.keys():
                    readings[kept.writer].add(kept, before, now, events)
                passed_over += not is_resolved
        for writer, reading in readings.items():
            _apply(log, reading, writer, summary)
    return found, passed_over


def _is_whole(kept: KeptTrace, resolved: Outlines) -> bool:
    """Whether all its spans are kept, with all their ancestors. If not, its events depend on timing."""
    is_cut = any(each.cut == "missing" for each in resolved.values())
    return not is_cut and resolved.keys() <= {span.span_id for span in kept.spans}


def _ids_from(frames: Frames, spans: Iterable[str]) -> Iterable[str]:
    outlines = (frames.resolved[span] for span in spans if span in frames.resolved)
    for outline in (each for each in outlines if each.role not in ("other", "workflow")):
        run = frames.of(outline).run
        yield from possible_ids(run, outline.span)
        if run.outline.role != "agent":  # No span of an agent gives these.
            yield from possible_ids(run, run.outline.span)


def _apply(log: Log, reading: _Reading, writer: str, summary: ImportSummary) -> None:
    def refuse(event: Event, cause: str) -> None:
        summary.problems.append(Problem(Path(writer), None, cause))

    ImportWriter(log, summary).correct(reading.as_rereading(), writer, refuse)
    for trace, outlines in () if summary.dry_run else reading.outlines.items():
        with log.transaction() as transaction:
            keeping.amend(transaction, trace, (replace(each, reread=True) for each in outlines.values()))
