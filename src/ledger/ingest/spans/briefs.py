"""Takes a run's brief from its model calls, where the agent's own span lacks it."""

from ledger.events import TaskRevised
from ledger.ingest.spans.buffer import EventBuffer
from ledger.ingest.spans.changes import content_differs
from ledger.sources.otlp import to_events
from ledger.sources.otlp.ancestry import Frame, Frames
from ledger.sources.otlp.step import Outline, Step
from ledger.store.transaction import Transaction


class Briefs:
    """Every call repeats the brief, but later ones may add the framework's prompts. So the first counts."""

    def __init__(self, log: Transaction, frames: Frames, events: EventBuffer) -> None:
        self._log, self._frames, self._events = log, frames, events
        self._is_new_trace = not frames.resolved
        givers = sorted((each for each in frames.resolved.values() if each.gave_brief), key=self._rank)
        self._givers = {frames.of(each).run.key: each for each in reversed(givers)}

    def offer(self, step: Step, frame: Frame, writer: str) -> None:
        """Record the brief in this step, unless that of an earlier call stands."""
        run, outline, above = frame.run, step.outline, frame.model_call[:-1]
        if not (frame.model_call and outline.states_brief and to_events.lacks_brief(run)):
            return
        giver = self._givers.get(run.key)
        if (
            frame.call
            or any(each.states_brief for each in above)
            or (giver and self._rank(giver) <= self._rank(outline))
        ):
            return
        self._givers[run.key], outline.gave_brief = outline, True
        outline.brief_key = giver.brief_key if giver else "below" if above else None
        brief = given_by(step, frame)
        # A revision without text may stand under this id. It is retracted with the other conclusions.
        if not giver and (self._is_new_trace or not self._log.with_id(brief.id)):
            self._events.add([brief], writer)
        elif not giver or self._differs(brief):
            outline.brief_key = outline.span
            other = given_by(step, frame)
            self._events.supersede({brief.id: brief}, {other.id: other}, writer)

    def _rank(self, outline: Outline) -> tuple[int, int, str]:
        """Of the batches of log records for one call, the last has the newest message."""
        call = self._frames.of(outline).model_call[:1] or (outline,)
        return call[0].start, -outline.start, outline.span

    def _differs(self, brief: TaskRevised) -> bool:
        self._events.flush()
        known = self._log.with_id(brief.id)
        if not known or known.content_state == "erased":
            return False
        return content_differs(self._log, self._log.content_filter.divide(brief)[1], known)


def given_by(step: Step, frame: Frame) -> TaskRevised:
    """The brief as this model call gave it."""
    return to_events.brief(frame.run, step.content, *filter(None, [step.outline.brief_key]))
