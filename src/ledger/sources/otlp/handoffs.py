"""Links agents whose spans are not nested: across a handoff, or across a parent that arrived late."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ledger.events import Event, TaskSpawned, ToolReturned
from ledger.sources.otlp.ancestry import Frames, Run
from ledger.sources.otlp.step import Outline
from ledger.sources.otlp.to_events import header
from ledger.sources.otlp.values import slug

# The target of a handoff starts as its source ends. In microseconds.
_LONGEST_PAUSE = 1_000_000
# No model answers faster, so an agent that starts this soon after its parent span was not handed to.
_SHORTEST_MODEL_CALL = 5_000
# The first agent starts within this time of its parent span.
_LONGEST_START = 50_000


def is_handed_to(agent: Outline, known: Mapping[str, Outline], *, in_bulk: bool) -> bool | None:
    """Whether an agent is a handoff's target, in a dialect that does not say. None if it is too early.

    `in_bulk` means that several spans of the trace have just come together, as an exporter sends them.
    """
    name = slug(agent.name or "")
    calls = [each for each in known.values() if each.role == "model"]
    own = [call for call in calls if call.parent == agent.span]
    asking = {call.parent for call in calls if name in call.handoffs}
    if any(call.entered == name for call in own) or any(
        each.span in asking for each in _before(agent, known.values())
    ):
        return True
    if own or (parent := known.get(agent.parent or "")) is None:
        return False
    if calls and not agent.failed:
        return None
    # Model calls have an instrumentation of their own, which may be off. Then none will ever come.
    siblings = [each for each in known.values() if each.role == "agent" and each.parent == agent.parent]
    saw_the_beginning = min(each.start for each in siblings) - parent.start < _LONGEST_START
    return (
        False
        if agent.start - parent.start < _SHORTEST_MODEL_CALL or (in_bulk and saw_the_beginning)
        else None
    )


def _before(target: Outline, spans: Iterable[Outline]) -> list[Outline]:
    return [
        each
        for each in spans
        if each.role == "agent" and each.parent == target.parent and each.span != target.span
        if 0 <= target.start - each.end <= _LONGEST_PAUSE
    ]


def links(resolved: Mapping[str, Outline], frames: Frames) -> Iterator[Event]:
    """Yield the spawns that the trace shows so far, whichever side arrived last."""
    agents = [each for each in resolved.values() if each.role == "agent"]
    asked: dict[tuple[str, str], list[tuple[Outline, int]]] = defaultdict(list)
    for call in resolved.values():
        for number, target in enumerate(call.handoffs):
            asked[frames.of(call).run.outline.span, target].append((call, number))
    for agent in agents:
        run = frames.of(agent).run
        if agent.handed_to:
            name = slug(agent.name or "")
            sources = [
                each
                for each in _before(agent, agents)
                if (each.name == agent.handed_from if agent.handed_from else asked[each.span, name])
            ]
            last_start = max((each.start for each in sources), default=0)
            if len(sources := [each for each in sources if each.end >= last_start]) == 1:
                yield from _handoff(frames.of(sources[0]).run, run, asked[sources[0].span, name])
        elif run.cut and (parent := resolved.get(run.cut.parent or "")):
            caller = frames.of(parent).caller
            if caller and caller.run.task != run.task:
                place = header(caller.run, "task.spawned", caller.outline.start, agent.span)
                yield TaskSpawned(**place, child=run.task, agent=agent.name, call=caller.id)


def _handoff(source: Run, target: Run, calls: list[tuple[Outline, int]]) -> Iterator[Event]:
    """Yield a handoff's events.

    The spawn names no call, since the model's span may come after both agents'.
    """
    place = header(source, "task.spawned", source.outline.end, target.outline.span)
    yield TaskSpawned(**place, child=target.task, agent=target.outline.name, via="handoff")
    for asking, number in calls:
        place = header(source, "tool.returned", source.outline.end, asking.span, number)
        yield ToolReturned(**place, call=source.id("tool.called", asking.span, number), outcome="ok")
