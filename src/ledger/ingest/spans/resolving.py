"""Resolves the spans of one trace from the top down. Those with a gap above them wait."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from ledger.events import Event
from ledger.ingest.spans import keeping
from ledger.ingest.spans.changes import change_in_span
from ledger.sources.otlp import handoffs, to_events
from ledger.sources.otlp.ancestry import Frames, enter, task_of_span
from ledger.sources.otlp.step import Outline, Step
from ledger.store.transaction import Transaction


@dataclass(frozen=True)
class Arrival:
    """A parsed span, with the writer that sent it."""

    step: Step
    writer: str


class Resolution:
    """Turns the spans of one trace into events, within one transaction."""

    def __init__(
        self,
        log: Transaction,
        trace: str,
        now: str,
        gather: Callable[[Iterable[Event], str], None],
        store: Callable[[], None],
    ) -> None:
        """`gather` takes events with their writer, and `store` appends all that was gathered."""
        self._gather, self._store = gather, store
        self._log, self._trace, self._now = log, trace, now
        self._resolved = {each.span: each for each in map(keeping.from_resolved, log.spans.resolved(trace))}
        self._held = {span: Outline(**fields) for span, fields in log.spans.waiting_outlines(trace).items()}
        self._arrived: dict[str, list[Arrival]] = defaultdict(list)
        self._frames = Frames(trace, self._resolved)
        self._cut_below = {each.parent for each in self._resolved.values() if each.cut == "missing"}
        self._surroundings: set[str] = set()
        self._briefs: set[str] = set()
        self.repeated = 0
        """Events that a span gave again, unchanged."""
        self.silent = 0
        """Spans that were resolved and gave no event."""
        self.may_repeat = True
        """False if all that arrived is new."""

    def tasks_of(self, spans: Iterable[str]) -> set[str]:
        """The tasks that these spans have begun, once `run` has resolved them."""
        return {task for span in spans if span in self._resolved and (task := self._resolved[span].task)}

    def has_emptied(self) -> bool:
        """Whether a span of the trace was erased while it waited, or has only its structure."""
        is_resolved = any(span.emptied for span in self._resolved.values())
        return is_resolved or self._log.spans.has_emptied(self._trace)

    def run(self, arrivals: list[Arrival], *, give_up: bool = False) -> None:
        """Resolve each span whose ancestors are known, and hold the others. `give_up` resolves all."""
        spans = [arrival.step.outline.span for arrival in arrivals]
        self.may_repeat = not spans or any(span in self._resolved or span in self._held for span in spans)
        for arrival in arrivals:
            if arrival.step.outline.span in self._resolved:
                self._handle_repeat(arrival)
            else:
                self._arrived[arrival.step.outline.span].append(arrival)
        waiting = {span: first.step.outline for span, (first, *_) in self._arrived.items()} | self._held
        done: list[Outline] = []
        writer = ""
        for span in self._ready(waiting, give_up):
            first, *others = self._take(span.span)
            # `_ready` has settled where it is cut, and whether it was handed to.
            span.emptied = first.step.outline.emptied
            first.step.outline = span
            done.append(first.step.outline)
            writer = first.writer
            self._resolve(first)
            for other in others:
                self._handle_repeat(other)
        self._log.spans.add(self._trace, map(keeping.as_resolved, done))
        if done:
            self._gather(handoffs.links(self._resolved, self._frames), writer)
        for versions in self._arrived.values():
            for arrival in versions:
                self._hold(arrival)

    def _ready(self, waiting: dict[str, Outline], give_up: bool) -> Iterator[Outline]:
        """Yield the resolvable spans, parents first. The caller resolves each before taking the next."""
        known, in_bulk = self._resolved | waiting, len(self._arrived) > 1
        below: dict[str | None, list[Outline]] = defaultdict(list)
        for span in sorted(waiting.values(), key=lambda each: (each.start, each.span), reverse=True):
            is_free = span.cut or span.parent is None or span.parent in self._resolved
            below[None if is_free else span.parent].append(span)
        while below:
            if not (ready := below.pop(None, [])):
                if not give_up:
                    return
                # Where no parent is missing, spans name each other as parents.
                ready = below.pop(
                    next((parent for parent in below if parent not in waiting), next(iter(below)))
                )
                for span in ready:
                    span.cut = "missing"
            while ready:
                span = ready.pop()
                verdict = (
                    handoffs.is_handed_to(span, known, in_bulk=in_bulk)
                    if span.may_be_handed_to
                    else span.handed_to
                )
                if verdict is not None or give_up:
                    span.handed_to = bool(verdict)
                    yield span
                    ready += below.pop(span.span, [])

    def _take(self, span: str) -> list[Arrival]:
        rows = self._log.spans.versions(self._trace, span) if span in self._held else []
        if rows:
            self._log.spans.release(self._trace, span)
        held = [Arrival(keeping.from_waiting(row, self._log.content_filter), row.writer) for row in rows]
        return held + self._arrived.pop(span, [])

    def _resolve(self, arrival: Arrival) -> None:
        step, outline = arrival.step, arrival.step.outline
        above = self._frames.above(outline)
        outline.place_below(self._resolved.get(outline.parent or "") if above else None)
        if outline.role == "agent":
            # Work that was recorded without this span already has its task.
            is_late = outline.span in self._cut_below
            task = enter(self._trace, above, outline).run.task
            outline.task = task_of_span(self._trace, outline.span) if is_late else task
        self._resolved[outline.span] = outline
        frame = self._frames.of(outline)
        events: list[Event] = []
        if outline.role in ("agent", "tool", "model") and frame.run.outline.span not in self._surroundings:
            self._surroundings.add(frame.run.outline.span)
            events += to_events.enclosing_events(step, frame)
            outline.task = frame.run.task if events else outline.task
        brief = to_events.shared_brief(step, frame)
        if brief and brief.id not in self._briefs and not self._log.with_id(brief.id):
            self._briefs.add(brief.id)
            outline.gave_brief = True
            events.append(brief)
        events += to_events.own_events(step, frame, above)
        self.silent += not events
        self._gather(events, arrival.writer)

    def _handle_repeat(self, arrival: Arrival) -> None:
        """Handle a span that came again. The first version stands, and a difference is recorded."""
        step = arrival.step
        first = self._resolved[step.outline.span]
        if first.emptied or step.outline.emptied:
            return
        step.outline = replace(step.outline, handed_to=first.handed_to, task=first.task, cut=first.cut)
        above = self._frames.above(first)
        step.outline.place_below(self._resolved.get(first.parent or "") if above else None)
        frame = enter(self._trace, above, step.outline)
        events = list(to_events.own_events(step, frame, above))
        if first.gave_brief and (brief := to_events.shared_brief(step, frame)):
            events.append(brief)
        self._store()
        earlier = to_events.possible_ids(self._frames.of(first).run, first.span)
        if change := change_in_span(self._log, first, earlier, step.outline, events):
            self._gather([change], arrival.writer)
        else:
            self.repeated += len(events)

    def _hold(self, arrival: Arrival) -> None:
        log = self._log
        row = keeping.as_waiting(
            self._trace, arrival.step, log.content_filter, writer=arrival.writer, received=self._now
        )
        versions = log.spans.versions(row.trace, row.span)
        reading = (row.outline, row.facts, row.content)
        if not any(
            each.content is None or (each.outline, each.facts, each.content) == reading for each in versions
        ):
            log.spans.hold(row._replace(version=len(versions)))
