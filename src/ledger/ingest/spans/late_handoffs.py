"""Moves a run to a task of its own, when spans that came after it show that it was a handoff's target."""

from collections.abc import Iterator
from dataclasses import replace

from ledger.events import Event
from ledger.ingest.originals.spans import lines_of, spans_in
from ledger.ingest.spans import keeping
from ledger.ingest.spans.briefs import given_by
from ledger.ingest.spans.buffer import EventBuffer, by_id
from ledger.sources.otlp import dialects, to_events
from ledger.sources.otlp.ancestry import Frames, Run, task_of_span
from ledger.sources.otlp.conclusions import conclusions
from ledger.sources.otlp.step import Outline, Step
from ledger.store.relatives import is_touched_by_erasure
from ledger.store.transaction import Transaction


def move(log: Transaction, frames: Frames, agent: Outline, events: EventBuffer, writer: str) -> Outline:
    """Give the run's events again from the originals, and return its outline as it then is.

    Without the originals, the run stays where it is.
    """
    trace, run = frames.trace, frames.of(agent).run
    affected = {
        each.span: each
        for each in frames.resolved.values()
        if each.role not in ("other", "workflow") and _is_part(frames.of(each).run, run)
    }
    steps = {} if is_touched_by_erasure(log, [run.task], trace) else _kept_steps(log, trace, affected)
    if len(steps) < len(affected):
        return agent
    moved = replace(agent, handed_to=True, moved=True, task=task_of_span(trace, agent.span))
    after = Frames(trace, {**frames.resolved, agent.span: moved})
    events.supersede(by_id(_events(steps, frames)), by_id(_events(steps, after)), writer)
    events.flush()
    keeping.amend(log, trace, [moved])
    return moved


def _is_part(member: Run, run: Run) -> bool:
    """Whether it is that run or a child of it. A child's spans give events in the parent's task too."""
    return member.key == run.key or bool(member.caller and member.caller.run.key == run.key)


def _kept_steps(log: Transaction, trace: str, wanted: dict[str, Outline]) -> dict[str, Step]:
    steps: dict[str, Step] = {}
    for span in (span for line in lines_of(log, trace) for span in spans_in(line)):
        if span.span_id in wanted and span.span_id not in steps:
            steps[span.span_id] = dialects.read(span)
    return steps


def _events(steps: dict[str, Step], frames: Frames) -> Iterator[Event]:
    for span, read in steps.items():
        step = replace(read, outline=frames.resolved[span])
        frame = frames.of(step.outline)
        yield from to_events.own_events(step, frame)
        if step.outline.gave_brief and step.outline.states_brief:
            yield given_by(step, frame)
    yield from conclusions(frames)
