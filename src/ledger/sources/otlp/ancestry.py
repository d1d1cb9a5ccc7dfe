"""Works out from a span's ancestors which agent's task it belongs to."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Literal

from ledger.events import task_id
from ledger.sources.otlp.step import Outline

RunKey = tuple[str, str]
"""A run's task and span."""


@dataclass(frozen=True)
class Run:
    """One invocation of an agent: a task, or one turn of a top task."""

    trace: str
    outline: Outline
    task: str
    caller: "Call | None" = None
    """The tool call that it ran in."""
    cut: Outline | None = None
    """Its highest known ancestor, if that has a parent which was not waited for."""
    source: Literal["span", "calls", "recorder"] = "span"
    """What tells of it. One that only its calls name has a made-up outline."""

    def id(self, kind: str, span: str | None = None, *more: str | int) -> str:
        """The id of the event of this kind that a span gives: by default, the run's own span."""
        more += self.id_suffix
        # No part holds a space, so this is as safe as `event_id`, at a fifth of the cost.
        encoded = f"{self.task} {kind} {self.trace} {span or self.outline.span} {' '.join(map(str, more))}"
        return self.task[:8] + sha256(encoded.encode()).hexdigest()[:24]

    @property
    def id_suffix(self) -> tuple[str, ...]:
        """What sets the ids of a run that was moved apart from those of its first reading."""
        return ("moved",) if self.outline.moved else ()

    @cached_property
    def key(self) -> RunKey:
        return self.task, self.outline.span

    @cached_property
    def is_turn(self) -> bool:
        return self.source == "span" and self.task != task_of_span(self.trace, self.outline.span)

    @property
    def is_top(self) -> bool:
        return not (self.caller or self.outline.handed_to)


@dataclass(frozen=True)
class Call:
    """A tool call or an agent's span, within which other agents may run."""

    run: Run
    outline: Outline
    """A tool's span or, where one agent runs another directly, the outer agent's."""
    within: str | None = None
    """The id of the same run's call that made this one."""

    @property
    def is_recorded(self) -> bool:
        return self.run.source == "recorder" and self.outline.recorded_call is not None

    @property
    def id(self) -> str | None:
        if self.is_recorded:
            return self.outline.recorded_call
        return self.run.id("tool.called", self.outline.span) if self.outline.role == "tool" else None


@dataclass(frozen=True)
class Frame:
    """The context that a span passes to its descendants."""

    run: Run
    """The nearest agent's run. Until there is one, the outermost workflow or span takes its place."""
    call: Call | None = None
    conversation: str | None = None
    recorded_task: str | None = None
    model_call: tuple[Outline, ...] = ()
    """The spans down to this one that record the same model call, the outermost first."""

    @property
    def caller(self) -> Call | None:
        """Who delegates, if an agent starts here."""
        is_agent = self.run.outline.role == "agent" or self.run.source == "recorder"
        return self.call or (Call(self.run, self.run.outline) if is_agent else None)


def task_of_span(trace: str, span: str) -> str:
    return task_id("otlp", trace, span)


def task_for(trace: str, outline: Outline, conversation: str | None) -> str:
    """The task of an agent's span. The turns that one agent takes in one conversation are one task."""
    if conversation and outline.is_turn and not outline.handed_to:
        return task_id("otlp", "conversation", outline.service or "", outline.name or "", conversation)
    return task_of_span(trace, outline.span)


def enter(trace: str, above: Frame | None, outline: Outline) -> Frame:
    """The frame of a span. `above` is None at the top of a trace, and below a parent that is not awaited."""
    above = _in_named_run(above or _top(trace, outline), outline)
    run, conversation = above.run, outline.conversation or above.conversation
    is_hosted = run.outline.role == "other" and not above.call
    is_recorded = run.source == "recorder" and outline.is_recorded and not outline.handed_to
    match outline.role:
        case "agent" if is_recorded and is_hosted:
            run = replace(run, outline=outline)
        case "agent":
            caller = above.caller
            task = outline.task or task_for(trace, outline, None if caller else conversation)
            run = Run(trace, outline, task, caller, None if caller else run.cut)
        case "workflow" if is_hosted and run.source == "span" and outline.cut != "missing":
            run = Run(trace, outline, task_for(trace, outline, conversation), cut=run.cut)
        case "tool":
            call = Call(run, outline, above.call.id if above.call else None)
            return Frame(run, call, conversation, above.recorded_task)
        case role:
            is_witness = role == "model" or (role == "detail" and above.model_call)
            model_call = (*above.model_call, outline) if is_witness else above.model_call
            return Frame(run, above.call, conversation, above.recorded_task, model_call)
    return Frame(run, None, conversation, above.recorded_task)


def _top(trace: str, outline: Outline) -> Frame:
    """A frame to stand above a span that has no parent here."""
    if outline.cut == "missing":
        host = Outline(outline.parent or "", None, "other", 0, 0, cut="missing", edition=outline.edition)
    else:
        host = replace(outline, role="other", states_brief=False, states_answer=False)
    return Frame(Run(trace, host, task_of_span(trace, host.span), cut=outline if outline.cut else None))


def _in_named_run(above: Frame, outline: Outline) -> Frame:
    """The frame above a span, with another run if the span names one that no ancestor has begun."""
    trace, caller = above.run.trace, above.caller
    if outline.recorded_task and outline.recorded_task != above.recorded_task:
        host = replace(outline, role="other", handed_to=False, moved=False)
        run = Run(trace, host, outline.recorded_task, source="recorder")
        return Frame(run, None, above.conversation, outline.recorded_task)
    if outline.actor and caller and (task := task_id("otlp", "actor", outline.actor)) != above.run.task:
        call = caller.outline
        made_up = Outline(
            call.span, None, "agent", call.start, 0, actor=outline.actor, edition=outline.edition
        )
        made_up.name = call.name if call.role == "tool" else None
        made_up.runtime, made_up.scope = caller.run.outline.runtime, caller.run.outline.scope
        run = Run(trace, made_up, task, caller, source="calls")
        return Frame(run, None, above.conversation, above.recorded_task)
    return above


class Frames:
    """The frames of one trace's resolved spans, each worked out once."""

    def __init__(self, trace: str, resolved: Mapping[str, Outline]) -> None:
        self.trace, self.resolved = trace, resolved
        self._known: dict[str, Frame] = {}

    def without(self, spans: Container[str]) -> "Frames":
        """The frames as they were before these spans were resolved."""
        earlier = Frames(
            self.trace, {span: each for span, each in self.resolved.items() if span not in spans}
        )
        earlier._known = self._known
        return earlier

    def above(self, outline: Outline) -> Frame | None:
        return None if outline.cut or not outline.parent else self.of(self.resolved[outline.parent])

    def of(self, outline: Outline) -> Frame:
        path = [outline]
        while path[-1].span not in self._known and (parent := path[-1].parent) and not path[-1].cut:
            path.append(self.resolved[parent])
        frame = None
        for each in reversed(path):
            frame = self._known[each.span] = self._known.get(each.span) or enter(self.trace, frame, each)
        return self._known[outline.span]
