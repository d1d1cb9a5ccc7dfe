"""Resolves the spans of one trace from the top down. Those with a gap above them wait."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ledger.chain.span_gaps import Sender
from ledger.events import Event
from ledger.ingest.spans import keeping, late_handoffs
from ledger.ingest.spans.briefs import Briefs, given_by
from ledger.ingest.spans.buffer import EventBuffer, by_id
from ledger.ingest.spans.changes import change_in_span
from ledger.sources.otlp import to_events
from ledger.sources.otlp.ancestry import Frame, Frames, RunKey, enter, task_of_span
from ledger.sources.otlp.conclusions import conclusions
from ledger.sources.otlp.handoffs import Handoffs
from ledger.sources.otlp.step import EDITION, TOKENS, WORKING_ROLES, Outline, Step
from ledger.store.transaction import Transaction

# What the ledger decided when a span first came. It also holds for a repeat.
_DECISIONS = ("handed_to", "task", "cut", "moved", "gave_brief", "brief_key")


@dataclass(frozen=True)
class Arrival:
    """A parsed span, with the writer that sent it."""

    step: Step
    writer: str


class Resolution:
    """Turns the spans of one trace into events, within one transaction."""

    def __init__(self, log: Transaction, trace: str, now: str, events: EventBuffer) -> None:
        self._log, self._trace, self._now, self._events = log, trace, now, events
        self._resolved = keeping.resolved_in(log, trace)
        self._held = {span: Outline(**fields) for span, fields in log.spans.waiting_outlines(trace).items()}
        self._arrived: dict[str, list[Arrival]] = defaultdict(list)
        self._frames = Frames(trace, self._resolved)
        self._cut_below = {each.parent for each in self._resolved.values() if each.cut == "missing"}
        # What rests on an earlier edition's reading counts as part of it, and so is corrected with it.
        known = (*self._resolved.values(), *self._held.values())
        self._edition = min((each.edition for each in known), default=EDITION)
        self._enclosed: set[RunKey] = set()
        self.repeated = 0
        """Events that a span gave again, unchanged."""
        self.silent = 0
        """Spans that were resolved and are no agent, tool or model call."""
        self.unread: Counter[Sender] = Counter()
        """The trace's spans, if it has just become whole and has given no event."""
        self.may_repeat = True
        """False if all that arrived is new."""
        self.is_outdated = self._edition < EDITION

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
        handoffs = Handoffs(self._resolved | waiting)
        if arrivals:
            self._move_targets(handoffs, arrivals[-1].writer)
        if ready := list(self._ready(waiting, handoffs, give_up)):
            self._resolve_all(ready)
        for versions in self._arrived.values():
            for arrival in versions:
                self._hold(arrival)

    def _move_targets(self, handoffs: Handoffs, writer: str) -> None:
        for agent in sorted(self._resolved.values(), key=lambda each: each.start):
            is_open = agent.role == "agent" and not agent.handed_to and agent.edition == EDITION
            if is_open and handoffs.shows_target(agent):
                self._resolved[agent.span] = late_handoffs.move(
                    self._log, self._frames, agent, self._events, writer
                )
                self._frames = Frames(self._trace, self._resolved)

    def _ready(self, waiting: dict[str, Outline], handoffs: Handoffs, give_up: bool) -> Iterator[Outline]:
        """Yield the resolvable spans, parents first, with their `cut` and `handed_to` settled."""
        in_bulk = len(self._arrived) > 1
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
                span.handed_to = span.role == "agent" and handoffs.shows_target(span)
                if span.handed_to or give_up or not handoffs.may_yet_show(span, in_bulk=in_bulk):
                    yield span
                    ready += below.pop(span.span, [])

    def _resolve_all(self, ready: list[Outline]) -> None:
        briefs, writer = Briefs(self._log, self._frames, self._events), ""
        for outline in ready:
            first, *others = self._take(outline.span)
            outline.emptied, outline.edition = first.step.outline.emptied, min(outline.edition, self._edition)
            first.step.outline, writer = outline, first.writer
            self._resolve(first, briefs)
            for other in others:
                self._handle_repeat(other)
        self._log.spans.add(self._trace, map(keeping.as_resolved, ready))
        runs = {self._frames.of(outline).run.key for outline in ready}
        earlier = conclusions(self._frames.without({outline.span for outline in ready}), runs)
        self._events.supersede(by_id(earlier), by_id(conclusions(self._frames, runs)), writer)
        root = next((each for each in ready if each.scope is not None), None)
        if root and all(each.role in ("other", "workflow") for each in self._resolved.values()):
            self.unread[Sender(root.service, root.scope)] = len(self._resolved)

    def _take(self, span: str) -> list[Arrival]:
        rows = self._log.spans.versions(self._trace, span) if span in self._held else []
        if rows:
            self._log.spans.release(self._trace, span)
        held = [Arrival(keeping.from_waiting(row, self._log.content_filter), row.writer) for row in rows]
        return held + self._arrived.pop(span, [])

    def _resolve(self, arrival: Arrival, briefs: Briefs) -> None:
        step, outline = arrival.step, arrival.step.outline
        above = self._frames.above(outline)
        self._settle_role(step, above)
        if outline.role == "agent":
            # Work that was recorded without this span already has its task.
            is_late = outline.span in self._cut_below and not outline.is_recorded
            task = enter(self._trace, above, outline).run.task
            outline.task = task_of_span(self._trace, outline.span) if is_late else task
        self._resolved[outline.span] = outline
        frame = self._frames.of(outline)
        events: list[Event] = []
        if outline.role in WORKING_ROLES and frame.run.key not in self._enclosed:
            self._enclosed.add(frame.run.key)
            events += to_events.enclosing_events(step, frame)
            outline.task = frame.run.task if events or frame.run.source == "recorder" else outline.task
        self._events.add([*events, *to_events.own_events(step, frame)], arrival.writer)
        briefs.offer(step, frame, arrival.writer)
        self.silent += outline.role in ("other", "workflow")

    def _settle_role(self, step: Step, above: Frame | None) -> None:
        """Give a span the role that only its place can show, and summarise it."""
        outline, parent = step.outline, self._resolved.get(step.outline.parent or "") if above else None
        if outline.is_graph and parent and parent.role == "tool":
            outline.role, outline.states_brief, outline.states_answer = "agent", True, True
        elif step.is_logged and not (above and above.model_call):
            # They are all that is known of their call. Tokens below an agent's span may be its total.
            outline.role, step.facts = (
                "model",
                {name: step.facts[name] for name in step.facts.keys() - TOKENS},
            )
        step.summarise()

    def _handle_repeat(self, arrival: Arrival) -> None:
        """Handle a span that came again. The first version stands, and a difference is recorded."""
        step = arrival.step
        first = self._resolved[step.outline.span]
        if first.emptied or step.outline.emptied:
            return
        step.outline = replace(step.outline, **{name: getattr(first, name) for name in _DECISIONS})
        above = self._frames.above(first)
        self._settle_role(step, above)
        frame = enter(self._trace, above, step.outline)
        events = list(to_events.own_events(step, frame))
        if first.gave_brief and first.edition == EDITION and not first.reread:
            events.append(given_by(step, frame))
        self._events.flush()
        if change := change_in_span(self._log, first, self._frames.of(first).run, step.outline, events):
            self._events.add([change], arrival.writer)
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
