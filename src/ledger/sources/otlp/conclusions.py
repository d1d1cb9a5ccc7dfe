"""The events that rest on a trace's spans taken together, so that a later span can overturn them.

They follow from the outlines alone. Whatever the order of arrival, those of the whole trace stand in the end.
"""

from collections import defaultdict
from collections.abc import Container, Iterator

from ledger.events import Event, TaskEnded
from ledger.sources.otlp import handoffs, to_events
from ledger.sources.otlp.ancestry import Frame, Frames, Run, RunKey
from ledger.sources.otlp.placing import header
from ledger.sources.otlp.step import Outline

Work = list[tuple[Outline, Frame]]
"""The spans of a run's own tool and model calls."""


def conclusions(frames: Frames, only: Container[RunKey] | None = None) -> Iterator[Event]:
    """Yield the links between the trace's runs, and the conclusions about all of them, or `only` some."""
    yield from handoffs.links(frames)
    runs: dict[RunKey, Run] = {}
    work: dict[RunKey, Work] = defaultdict(list)
    for outline in frames.resolved.values():
        if outline.role in ("other", "workflow", "a2a"):
            continue
        frame = frames.of(outline)
        if only is not None and frame.run.key not in only:
            continue
        runs[frame.run.key] = frame.run
        if outline.role == "tool" or (frame.model_call and not frame.call):
            work[frame.run.key].append((outline, frame))
    for key, run in runs.items():
        if to_events.lacks_brief(run):
            yield from _uncaptured_brief(run, work[key])
        if to_events.lacks_answer(run):
            yield from _uncaptured_answer(run, work[key])


def _uncaptured_brief(run: Run, work: Work) -> Iterator[Event]:
    """A revision without text, if no model call shows the brief. A turn has one even without a call."""
    if any(outline.gave_brief for outline, _ in work):
        return
    # A failed call may lack its input although content is on.
    if any(outline.role == "model" and not outline.failed for outline, _ in work):
        brief = to_events.brief(run, {})
        # Only content would show a handoff, so the agent may be a target that no human instructed.
        is_doubtful = run.outline.may_be_handed_to and run.is_top
        yield brief.model_copy(update={"author": None}) if is_doubtful else brief
    elif run.is_turn:
        yield to_events.brief(run, {}, "uncaptured")


def _uncaptured_answer(run: Run, work: Work) -> Iterator[Event]:
    """An answer without text, if the run's last act is a model call that ended as an answer would."""
    acts = [(outline, frame) for outline, frame in work if not frame.model_call[1:]]
    if not acts or run.outline.failed:
        return
    last, _ = max(acts, key=lambda act: (act[0].start, act[0].end, act[0].span))
    witnesses = [outline for outline, frame in work if frame.model_call and frame.model_call[0] is last]
    if last.failed or any(each.states_answer for each in witnesses):
        return
    if any(each.may_answer for each in witnesses):
        yield from to_events.answer(run, None, last.end, last.span)
        if run.source == "calls":
            yield TaskEnded(**header(run, "task.ended", last.end, last.span), status="completed")
