"""Links agents whose spans are not nested: across a handoff, or across a parent that arrived late."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import attrgetter

from ledger.events import Event, TaskSpawned, ToolReturned
from ledger.sources.otlp.ancestry import Frames, Run
from ledger.sources.otlp.placing import header
from ledger.sources.otlp.step import ANY_AGENT, Outline
from ledger.sources.otlp.values import slug

# The target of a handoff starts as its source ends. In microseconds.
_LONGEST_PAUSE = 1_000_000
# No model answers faster, so an agent that starts this soon after its parent span was not handed to.
_SHORTEST_MODEL_CALL = 5_000
# The first agent starts within this time of its parent span.
_LONGEST_START = 50_000

_END = attrgetter("end")

Request = tuple[Outline, int]
"""A call that asks for a handoff, and which of its handoffs that is."""


class Handoffs:
    """What some spans of one trace show of its handoffs."""

    def __init__(self, spans: Mapping[str, Outline]) -> None:
        self._spans = spans
        self._agents: dict[str | None, list[Outline]] = defaultdict(list)
        self._model_calls: dict[str, list[Outline]] = defaultdict(list)
        self._requests: dict[str, list[Request]] = defaultdict(list)
        self._predecessors: dict[str, list[Outline]] = {}
        may_have_any = any(
            each.handoffs or each.handed_to or each.may_be_handed_to for each in spans.values()
        )
        for span in spans.values() if may_have_any else ():
            if span.role == "agent":
                self._agents[self._stage(span)].append(span)
            elif span.role in ("model", "detail") or span.handoffs:
                self._note_call(span)
        for siblings in self._agents.values():
            siblings.sort(key=_END)

    def shows_target(self, agent: Outline) -> bool:
        """Whether the agent is certainly a handoff's target."""
        calls = self._model_calls.get(agent.span, ()) if agent.may_be_handed_to else ()
        if agent.handed_to or any(call.entered == slug(agent.name or "") for call in calls):
            return True
        return bool(self._requests) and any(self.requests(each, agent) for each in self._before(agent))

    def may_yet_show(self, agent: Outline, *, in_bulk: bool) -> bool:
        """Whether an agent should wait for a model call of its own, which may show that it is a target.

        `in_bulk` means that several spans of the trace have just come together, as an exporter sends them.
        """
        parent = self._spans.get(agent.parent or "")
        if not (agent.may_be_handed_to and parent) or self._model_calls.get(agent.span):
            return False
        if self._model_calls and not agent.failed:
            return True
        # Model calls have an instrumentation of their own, which may be off. Then none will ever come.
        first_start = min(each.start for each in self._agents[self._stage(agent)])
        saw_the_beginning = first_start - parent.start < _LONGEST_START
        return agent.start - parent.start >= _SHORTEST_MODEL_CALL and not (in_bulk and saw_the_beginning)

    def source_of(self, target: Outline) -> Outline | None:
        """The one agent that can have handed over to this one."""
        sources = [
            each
            for each in self._before(target)
            if (each.name == target.handed_from if target.handed_from else self.requests(each, target))
        ]
        last_start = max((each.start for each in sources), default=0)
        sources = [each for each in sources if each.end >= last_start]
        return sources[0] if len(sources) == 1 else None

    def requests(self, source: Outline, target: Outline) -> list[Request]:
        """The source's calls that ask for this target. One that names no agent means the next to start."""
        if source.span not in self._requests:
            return []
        latest = self._before(target)[-1]
        is_next = latest is source or latest.start < source.end
        names = (slug(target.name or ""), ANY_AGENT if is_next else None)
        return [
            (call, number)
            for call, number in self._requests[source.span]
            if call.handoffs[number] in names and call.start <= target.start
        ]

    def _note_call(self, call: Outline) -> None:
        if not (agent := self._agent_above(call)):
            return
        if call.role == "model" or call.entered:
            self._model_calls[agent.span].append(call)
        if call.handoffs and not call.failed:
            self._requests[agent.span] += ((call, number) for number in range(len(call.handoffs)))

    def _before(self, target: Outline) -> list[Outline]:
        """The agents beside it that ended as it began, by their start. ADK 1 runs it within its source."""
        if target.span not in self._predecessors:
            siblings = self._agents[self._stage(target)]
            first = bisect_left(siblings, target.start - _LONGEST_PAUSE, key=_END)
            last = bisect_right(siblings, target.start, key=_END)
            before = sorted(
                (each for each in siblings[first:last] if each is not target), key=attrgetter("start")
            )
            self._predecessors[target.span] = before or [*filter(None, [self._agent_above(target)])]
        return self._predecessors[target.span]

    def _stage(self, agent: Outline) -> str | None:
        """The span within which it runs beside other agents. A framework may wrap each in a plain one."""
        stage = agent.parent
        for ancestor in self._ancestors(agent):
            stage = ancestor.span
            if ancestor.role != "other":
                break
        return stage

    def _agent_above(self, span: Outline) -> Outline | None:
        """The agent whose own work the span is. None within a tool call."""
        nearest = next((each for each in self._ancestors(span) if each.role in ("agent", "tool")), None)
        return nearest if nearest and nearest.role == "agent" else None

    def _ancestors(self, span: Outline) -> Iterator[Outline]:
        seen = {span.span}  # Waiting spans may name each other as parents.
        while (parent := self._spans.get(span.parent or "")) and parent.span not in seen:
            yield (span := parent)
            seen.add(span.span)


def links(frames: Frames) -> Iterator[Event]:
    """Yield the spawns that the trace shows so far, whichever side arrived last."""
    agents = [each for each in frames.resolved.values() if each.role == "agent"]
    handoffs = Handoffs(frames.resolved) if any(agent.handed_to for agent in agents) else None
    for agent in agents:
        run = frames.of(agent).run
        if handoffs and agent.handed_to:
            if source := handoffs.source_of(agent):
                yield from _handoff(frames, frames.of(source).run, run, handoffs.requests(source, agent))
        elif run.cut and (parent := frames.resolved.get(run.cut.parent or "")):
            caller = frames.of(parent).caller
            if caller and caller.run.task != run.task:
                place = header(caller.run, "task.spawned", caller.outline.start, agent.span)
                background = caller.outline.ended_before(agent.end)
                yield TaskSpawned(
                    **place, child=run.task, agent=agent.name, call=caller.id, background=background
                )


def _handoff(frames: Frames, source: Run, target: Run, requests: list[Request]) -> Iterator[Event]:
    """Yield a handoff's events.

    The spawn names no call, since the model's span may come after both agents'.
    """
    left = min(source.outline.end, target.outline.start)
    place = header(source, "task.spawned", left, target.outline.span, *target.id_suffix)
    yield TaskSpawned(**place, child=target.task, agent=target.outline.name, via="handoff")
    for asking, number in requests:
        if model_call := frames.of(asking).model_call:  # A tool's span has its own return.
            span = model_call[0].span
            place = header(source, "tool.returned", left, span, number)
            yield ToolReturned(**place, call=source.id("tool.called", span, number), outcome="ok")
