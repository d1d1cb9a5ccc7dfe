"""Works out from a span's ancestors which agent's task it belongs to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from ledger.events import task_id
from ledger.sources.otlp.step import Outline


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

    def id(self, kind: str, span: str | None = None, *more: str | int) -> str:
        """The id of the event of this kind that a span gives: by default, the run's own span."""
        # No part holds a space, so this is as safe as `event_id`, at a fifth of the cost.
        encoded = f"{self.task} {kind} {self.trace} {span or self.outline.span} {' '.join(map(str, more))}"
        return self.task[:8] + sha256(encoded.encode()).hexdigest()[:24]

    @cached_property
    def is_turn(self) -> bool:
        return self.task != task_of_span(self.trace, self.outline.span)

    @property
    def is_top(self) -> bool:
        return not (self.caller or self.outline.handed_to)


@dataclass(frozen=True)
class Call:
    """A tool call or an agent's span, within which other agents may run."""

    run: Run
    outline: Outline
    """A tool's span or, where one agent runs another directly, the outer agent's."""

    @property
    def id(self) -> str | None:
        return self.run.id("tool.called", self.outline.span) if self.outline.role == "tool" else None


@dataclass(frozen=True)
class Frame:
    """The context that a span passes to its descendants: the current run, call and conversation."""

    run: Run
    """The nearest agent's run. Until there is one, the outermost workflow or span takes its place."""
    call: Call | None = None
    conversation: str | None = None

    @property
    def caller(self) -> Call | None:
        """Who delegates, if an agent starts here."""
        return self.call or (Call(self.run, self.run.outline) if self.run.outline.role == "agent" else None)


def task_of_span(trace: str, span: str) -> str:
    return task_id("otlp", trace, span)


def task_for(trace: str, outline: Outline, conversation: str | None) -> str:
    """The task of an agent's span. The turns that one agent takes in one conversation are one task."""
    if conversation and outline.is_turn and not outline.handed_to:
        return task_id("otlp", "conversation", outline.service or "", outline.name or "", conversation)
    return task_of_span(trace, outline.span)


def enter(trace: str, above: Frame | None, outline: Outline) -> Frame:
    """The frame of a span. `above` is None at the top of a trace, and below a parent that is not awaited."""
    conversation = outline.conversation or (above.conversation if above else None)
    if above is None:
        unseen = Outline(outline.parent or "", None, "other", 0, 0, cut="missing")
        host = unseen if outline.cut == "missing" else replace(outline, role="other")
        above = Frame(Run(trace, host, task_of_span(trace, host.span), cut=outline if outline.cut else None))
    cut, is_hosted = above.run.cut, above.run.outline.role == "other" and not above.call
    if outline.role == "agent":
        caller = above.caller
        task = outline.task or task_for(trace, outline, None if caller else conversation)
        return Frame(Run(trace, outline, task, caller, None if caller else cut), None, conversation)
    if outline.role == "workflow" and is_hosted and outline.cut != "missing":
        return Frame(Run(trace, outline, task_for(trace, outline, conversation), cut=cut), None, conversation)
    call = Call(above.run, outline) if outline.role == "tool" else above.call
    return Frame(above.run, call, conversation)


class Frames:
    """The frames of one trace's resolved spans, each worked out once."""

    def __init__(self, trace: str, resolved: Mapping[str, Outline]) -> None:
        self._trace, self._resolved = trace, resolved
        self._known: dict[str, Frame] = {}

    def above(self, outline: Outline) -> Frame | None:
        return None if outline.cut or not outline.parent else self.of(self._resolved[outline.parent])

    def of(self, outline: Outline) -> Frame:
        path = [outline]
        while path[-1].span not in self._known and (parent := path[-1].parent) and not path[-1].cut:
            path.append(self._resolved[parent])
        frame = None
        for each in reversed(path):
            frame = self._known[each.span] = self._known.get(each.span) or enter(self._trace, frame, each)
        return self._known[outline.span]
