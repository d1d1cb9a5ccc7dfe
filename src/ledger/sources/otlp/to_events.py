"""Turns a span into events. They depend only on it and its ancestors, not on the order of arrival."""

from collections.abc import Iterator, Mapping
from typing import Any

from ledger.events import (
    Authority,
    Context,
    Definition,
    Event,
    ResultDelivered,
    ResultReturned,
    SourceDamaged,
    TaskDescribed,
    TaskEnded,
    TaskRevised,
    TaskSpawned,
    TaskStarted,
    ToolCalled,
    ToolReturned,
    UsageRecorded,
    task_id,
)
from ledger.sources.otlp.ancestry import Frame, Run
from ledger.sources.otlp.span import to_datetime
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import slug

# Clocks are coarse, so events of the same microsecond come in this order.
_KINDS_IN_ORDER = (
    "task.started task.revised task.described tool.called task.spawned tool.returned result.delivered"
    " usage.recorded result.returned source.damaged task.ended"
)
_RANKS = {kind: rank for rank, kind in enumerate(_KINDS_IN_ORDER.split())}
_TOKENS = ("input_tokens", "output_tokens", "cached_tokens")


def placed(task: str, kind: str, microseconds: int) -> dict[str, Any]:
    return {"task": task, "time": to_datetime(microseconds * 1000), "order": (microseconds, _RANKS[kind])}


def header(
    run: Run, kind: str, microseconds: int, span: str | None = None, *more: str | int
) -> dict[str, Any]:
    return placed(run.task, kind, microseconds) | {"id": run.id(kind, span, *more)}


def own_events(step: Step, frame: Frame, above: Frame | None) -> Iterator[Event]:
    """Yield the events that only this span gives."""
    match step.outline.role:
        case "agent":
            yield from _agent(step, frame)
        case "tool":
            yield from _tool(step, frame.run, above.call.id if above and above.call else None)
        case "model":
            yield from _model(step, frame)
        case "a2a":
            yield from _a2a(step, frame.run.trace)
    if invalid := step.facts.get("invalid"):
        place = header(frame.run, "source.damaged", step.outline.end, step.outline.span, "invalid")
        yield SourceDamaged(**place, reason=f"a value that is not allowed in {', '.join(invalid)}")


def possible_ids(run: Run, span: str) -> list[str]:
    """The ids of all events that a span may have given in its run's task, whatever it said."""
    kinds = "task.started tool.called tool.returned task.described usage.recorded result.returned task.ended"
    return [run.id("task.described", span, "model"), *(run.id(kind, span) for kind in kinds.split())]


def may_have_given(trace: str, span: str, entry: Mapping[str, Any]) -> bool:
    """Whether this entry has an id that the span gives."""
    run = Run(trace, Outline(span, None, "other", 0, 0), entry["task"])
    endings = ["", "model", "invalid", "stand-in", *map(str, range(16))]
    return any(run.id(entry["kind"], span, ending) == entry["id"] for ending in endings)


def shared_brief(step: Step, frame: Frame) -> TaskRevised | None:
    """The brief in a model call, for an agent whose span lacks it. Each of its calls repeats it."""
    outline = step.outline
    if outline.role != "model" or frame.call or frame.run.outline.states_brief:
        return None
    # A failed call may lack its input although content is on.
    return None if outline.failed and "brief" not in step.content else _brief(step, frame.run)


def enclosing_events(step: Step, frame: Frame) -> Iterator[Event]:
    """Yield the events of the enclosing task that no agent's span gives. Many spans yield the same."""
    run, host = frame.run, frame.run.outline
    if step.outline.role not in ("agent", "tool", "model"):
        return
    if run.cut and run.cut.cut == "missing":
        reason = f"span {run.cut.parent} of trace {run.trace} had not arrived"
        yield SourceDamaged(**header(run, "source.damaged", host.start), reason=reason)
    if host.role != "agent":
        yield TaskStarted(
            **header(run, "task.started", host.start, None, "stand-in"),
            agent=host.name or step.facts.get("agent"),
            **_identity(run, frame.conversation),
        )
        if host.end:
            yield _ended(run, None)


def _identity(run: Run, conversation: str | None) -> dict[str, Any]:
    return {
        "runtime": run.outline.runtime or "otlp",
        "source_id": conversation if run.is_turn else run.trace if run.is_top else run.outline.span,
        "conversation": conversation,
        "trace_id": run.trace,
        "span_id": run.outline.span,
    }


def _agent(step: Step, frame: Frame) -> Iterator[Event]:
    run, outline, content = frame.run, step.outline, step.content
    authority = Authority(**content["authority"]) if "authority" in content else None
    yield TaskStarted(
        **header(run, "task.started", outline.start),
        **_identity(run, frame.conversation),
        agent=outline.name,
        model=step.facts.get("model"),
        authority=authority,
        person=content.get("person") or None,
    )
    if (caller := run.caller) and not outline.handed_to:
        yield TaskSpawned(
            **header(caller.run, "task.spawned", outline.start, outline.span),
            child=run.task,
            agent=outline.name,
            call=caller.id,
            background=outline.end > caller.outline.end,
            purpose=content.get("purpose"),
            acceptance=content.get("acceptance"),
        )
    if outline.states_brief:
        yield _brief(step, run)
    context, definition = _context(step, run), _definition(step)
    if context or definition:
        place = header(run, "task.described", outline.start)
        yield TaskDescribed(**place, basis="observed", context=context, definition=definition)
    if step.facts.get("answers"):
        yield from _answer(step, run)
    yield _ended(run, content.get("error"))


def _ended(run: Run, reason: str | None) -> TaskEnded:
    place = header(run, "task.ended", run.outline.end)
    return TaskEnded(**place, status="failed" if run.outline.failed else "completed", reason=reason)


def _brief(step: Step, run: Run) -> TaskRevised:
    content = step.content
    return TaskRevised(
        **header(run, "task.revised", run.outline.start),
        instructions=content.get("brief"),
        instructions_state="readable" if "brief" in content else "not_captured",
        author=None if run.cut or run.outline.handed_to else "agent" if run.caller else "human",
        # LangGraph repeats the top's metadata on every child.
        label=content.get("revision.label") or (content.get("task_revision") if run.is_top else None),
    )


def _definition(step: Step) -> Definition | None:
    stated = {name: step.content[name] for name in ("description", "instructions") if name in step.content}
    return Definition(**stated) if stated else None


def _context(step: Step, run: Run) -> Context | None:
    facts, agent = step.facts, run.outline
    if "context.choice" in facts:
        return Context(choice=facts["context.choice"])
    choice = facts.get("context")
    if agent.handed_to:  # A filter may have removed the history, so only its presence shows anything.
        choice = "inherited" if step.outline.entered == slug(agent.name or "") else None
    elif not run.caller:
        choice = None if choice == "fresh" else choice
    elif facts.get("history"):  # History from another conversation is not the parent's.
        is_parents = agent.conversation and agent.conversation == run.caller.run.outline.conversation
        choice = "inherited" if is_parents else None
    elif "history" in facts:
        choice = "fresh"
    return choice and Context(choice=choice, basis="inferred", conversation_copied=choice == "inherited")


def _answer(step: Step, run: Run) -> Iterator[Event]:
    span, caller = step.outline.span, run.caller
    call = caller.outline if caller and caller.id else None
    is_awaited = call is not None and run.outline.end <= call.end and not call.failed
    result = ResultReturned(
        **header(run, "result.returned", step.outline.end, span),
        text=step.content.get("answer"),
        revision=run.id("task.revised") if run.is_turn and run.outline.states_brief else None,
        delivery_tracked=is_awaited,
    )
    yield result
    if caller and is_awaited:
        place = header(caller.run, "result.delivered", caller.outline.end, span)
        yield ResultDelivered(**place, result=result.id, basis="inferred")


def _tool(step: Step, run: Run, within: str | None) -> Iterator[Event]:
    outline, content = step.outline, step.content
    called = ToolCalled(
        **header(run, "tool.called", outline.start, outline.span),
        tool=step.facts.get("tool", "unknown"),
        effect=step.facts.get("effect", "unknown"),
        revision=run.id("task.revised") if run.is_turn and run.outline.states_brief else None,
        within=within,
        arguments=content.get("arguments"),
        targets=content.get("targets") or None,
    )
    yield called
    yield ToolReturned(
        **header(run, "tool.returned", outline.end, outline.span),
        call=called.id,
        outcome="error" if outline.failed else "ok",
        output=content.get("output"),
        error=content.get("error"),
    )


def _model(step: Step, frame: Frame) -> Iterator[Event]:
    run, outline, facts = frame.run, step.outline, step.facts
    if tokens := {name: facts[name] for name in _TOKENS if name in facts}:
        place = header(run, "usage.recorded", outline.end, outline.span)
        yield UsageRecorded(**place, model=facts.get("model"), **tokens)
    if frame.call:  # A tool that asks a model is not the agent speaking.
        return
    yield TaskDescribed(
        **header(run, "task.described", outline.start, outline.span, "model"),
        basis="observed",
        model=facts.get("model"),
        definition=_definition(step),
        context=None if run.outline.states_brief else _context(step, run),
        effective=Authority(tools=facts["offered"], basis="observed") if "offered" in facts else None,
    )
    arguments = step.content.get("handoffs") or ()
    for number, (tool, _) in enumerate(facts.get("handoffs", ())):
        place = header(run, "tool.called", outline.end, outline.span, number)
        yield ToolCalled(
            **place, tool=tool, effect="delegate", arguments=arguments[number] if arguments else None
        )
    if facts.get("answers") and not outline.failed and not run.outline.states_answer:
        yield from _answer(step, run)


def _a2a(step: Step, trace: str) -> Iterator[Event]:
    outline, source_id = step.outline, step.facts["a2a_task"]
    run = Run(trace, outline, task_id("otlp", "a2a", source_id))
    identity = _identity(run, outline.conversation) | {"source_id": source_id}
    yield TaskStarted(**header(run, "task.started", outline.start), **identity, agent=outline.name)
    if status := step.facts.get("status"):
        yield TaskEnded(**header(run, "task.ended", outline.end), status=status)
