"""Turns a span into events. They depend only on it and its ancestors, not on the order of arrival."""

from collections.abc import Iterator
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
from ledger.sources.otlp.ancestry import Call, Frame, Run
from ledger.sources.otlp.placing import header
from ledger.sources.otlp.step import TOKENS, Step
from ledger.sources.otlp.values import slug


def own_events(step: Step, frame: Frame) -> Iterator[Event]:
    """Yield the events that only this span gives."""
    match step.outline.role:
        case "agent":
            yield from _agent(step, frame)
        case "tool" if frame.call and not frame.call.is_recorded:
            yield from _tool(step, frame.call)
        case "model" | "detail" if frame.model_call:
            yield from _model(step, frame)
        case "detail" if frame.call and "outcome" in step.facts:
            yield _failure(step, frame.call)
        case "a2a":
            yield from _a2a(step, frame.run.trace)
    if invalid := step.facts.get("invalid"):
        place = header(frame.run, "source.damaged", step.outline.end, step.outline.span, "invalid")
        yield SourceDamaged(**place, reason=f"a value that is not allowed in {', '.join(invalid)}")


def enclosing_events(step: Step, frame: Frame) -> Iterator[Event]:
    """Yield the events of the enclosing task that no agent's span gives. Many spans yield the same."""
    run, host = frame.run, frame.run.outline
    if run.source == "recorder":
        return
    if run.cut and run.cut.cut == "missing":
        reason = f"span {run.cut.parent} of trace {run.trace} had not arrived"
        yield SourceDamaged(**header(run, "source.damaged", host.start), reason=reason)
    if host.role != "agent" or run.source == "calls":
        yield TaskStarted(
            **header(run, "task.started", host.start, None, "stand-in"),
            **_identity(run, frame.conversation),
            agent=host.name or step.facts.get("agent"),
            project=step.content.get("project"),
        )
        if run.caller:
            yield _spawned(run, run.caller, {})
        if host.end:
            yield _ended(run, None)


def lacks_brief(run: Run) -> bool:
    """Whether the run's brief must come from its model calls."""
    return run.source != "recorder" and not run.outline.states_brief


def brief(run: Run, content: dict[str, Any], *key: str) -> TaskRevised:
    """The revision that begins a run. `key` sets its id apart from that of another reading."""
    is_unknown = run.cut or run.outline.handed_to
    return TaskRevised(
        **header(run, "task.revised", run.outline.start, None, *key),
        instructions=content.get("brief"),
        instructions_state="readable" if "brief" in content else "not_captured",
        author=None if is_unknown else "agent" if run.caller else run.outline.author,
        call=run.caller.id if run.caller and run.source == "calls" else None,
        # LangGraph repeats the top's metadata on every child.
        label=content.get("revision.label") or (content.get("task_revision") if run.is_top else None),
    )


def answer(run: Run, text: str | None, microseconds: int, span: str, *key: str) -> Iterator[Event]:
    """Yield a run's answer, and its delivery if the caller waited for it."""
    delivered = _delivery_time(run, microseconds)
    result = ResultReturned(
        **header(run, "result.returned", microseconds, span, *key),
        text=text,
        revision=_revision(run),
        delivery_tracked=delivered is not None,
    )
    yield result
    if run.caller and delivered is not None:
        place = header(run.caller.run, "result.delivered", delivered, span, *key, *run.id_suffix)
        yield ResultDelivered(**place, result=result.id, basis="inferred")


def _delivery_time(run: Run, answered: int) -> int | None:
    """When the caller got an answer, if the spans show that it waited."""
    caller, end = run.caller, answered if run.source == "calls" else run.outline.end
    if not caller or caller.outline.ended_before(end):
        return None
    if caller.id:
        return None if caller.outline.failed else caller.outline.end
    return end if run.outline.returns_to_caller and caller.outline.role == "agent" else None


def _revision(run: Run) -> str | None:
    """The revision that a run acts under, where later turns of its task may overlap it."""
    if run.source == "recorder":
        return run.outline.recorded_revision
    is_stated = run.outline.states_brief and not run.outline.continues
    return run.id("task.revised") if run.is_turn and is_stated else None


def _identity(run: Run, conversation: str | None) -> dict[str, Any]:
    outline = run.outline
    # queries/views/chains.sql knows a top run that is no turn of a conversation by its trace id here.
    own_id = run.trace if run.is_top else outline.actor or outline.span
    return {
        "runtime": outline.runtime or "otlp",
        "instrumentation": outline.scope,
        "source_id": conversation if run.is_turn else own_id,
        "conversation": conversation,
        "trace_id": run.trace,
        "span_id": outline.span,
    }


def _agent(step: Step, frame: Frame) -> Iterator[Event]:
    run, outline, facts, content = frame.run, step.outline, step.facts, step.content
    is_recorded = run.source == "recorder"  # The recorder has all but this, and at first hand.
    context = None if is_recorded else _context(step, run)
    definition, offered = _definition(step), _offered(step)
    if context or definition or offered:
        place = header(run, "task.described", outline.start)
        yield TaskDescribed(
            **place, basis="observed", context=context, definition=definition, effective=offered
        )
    if is_recorded:
        return
    yield TaskStarted(
        **header(run, "task.started", outline.start),
        **_identity(run, frame.conversation),
        agent=outline.name,
        model=facts.get("model"),
        authority=Authority(**content["authority"]) if "authority" in content else None,
        project=content.get("project"),
        person=content.get("person") or None,
    )
    if run.caller and not outline.handed_to:
        yield _spawned(run, run.caller, content)
    if outline.states_brief and not outline.continues:
        yield brief(run, content)
    if facts.get("answers"):
        yield from answer(run, content.get("answer"), outline.end, outline.span)
    yield _ended(run, content.get("error"))


def _spawned(run: Run, caller: Call, content: dict[str, Any]) -> TaskSpawned:
    outline = run.outline
    return TaskSpawned(
        **header(caller.run, "task.spawned", outline.start, outline.span, *filter(None, [outline.actor])),
        child=run.task,
        agent=outline.name,
        call=caller.id,
        parent_revision=caller.run.outline.recorded_revision if caller.run.source == "recorder" else None,
        background=caller.outline.ended_before(outline.end) if run.source == "span" else None,
        purpose=content.get("purpose"),
        acceptance=content.get("acceptance"),
    )


def _ended(run: Run, reason: str | None) -> TaskEnded:
    place = header(run, "task.ended", run.outline.end)
    return TaskEnded(**place, status="failed" if run.outline.failed else "completed", reason=reason)


def _definition(step: Step) -> Definition | None:
    stated = {name: step.content[name] for name in ("description", "instructions") if name in step.content}
    return Definition(**stated) if stated else None


def _offered(step: Step) -> Authority | None:
    return Authority(tools=step.facts["offered"], basis="observed") if "offered" in step.facts else None


def _context(step: Step, run: Run) -> Context | None:
    facts, agent = step.facts, run.outline
    if "context.choice" in facts:
        return Context(choice=facts["context.choice"])
    choice = facts.get("context")
    if agent.handed_to:  # A filter may have removed the history, so only its presence shows anything.
        is_inherited = choice == "inherited" or step.outline.entered == slug(agent.name or "")
        choice = "inherited" if is_inherited else None
    elif not run.caller:
        choice = None if choice == "fresh" else choice
    elif facts.get("history"):  # History from another conversation is not the parent's.
        is_parents = agent.conversation and agent.conversation == run.caller.run.outline.conversation
        choice = "inherited" if is_parents else None
    elif "history" in facts:
        choice = "fresh"
    return choice and Context(choice=choice, basis="inferred", conversation_copied=choice == "inherited")


def _tool(step: Step, call: Call) -> Iterator[Event]:
    run, outline, facts, content = call.run, step.outline, step.facts, step.content
    called = ToolCalled(
        **header(run, "tool.called", outline.start, outline.span),
        tool=facts.get("tool", "unknown"),
        effect=facts.get("effect", "delegate" if outline.handoffs else "unknown"),
        connector=facts.get("connector"),
        revision=_revision(run),
        within=call.within,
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


def _failure(step: Step, call: Call) -> ToolReturned:
    """The end of a call whose own span hides that it failed. It comes after that span's, and so stands."""
    return ToolReturned(
        **header(call.run, "tool.returned", call.outline.end + 1, step.outline.span),
        call=call.run.id("tool.called", call.outline.span),
        outcome=step.facts["outcome"],
        decided_by=step.facts.get("decided_by"),
        error=step.content.get("error"),
    )


def _model(step: Step, frame: Frame) -> Iterator[Event]:
    """Yield a model call's events. If several spans record it, a fact comes from the outermost with it."""
    run, outline, facts = frame.run, step.outline, step.facts
    call, above = frame.model_call[0], frame.model_call[:-1]
    counted = "".join(each.states_tokens for each in above)
    if tokens := {name: facts[name] for name in TOKENS if name in facts and TOKENS[name] not in counted}:
        place = header(run, "usage.recorded", outline.end, outline.span)
        yield UsageRecorded(**place, model=facts.get("model"), **tokens)
    # A tool that asks a model is not the agent speaking.
    if frame.call or any(each.states_answer for each in above):
        return
    knows_context = run.outline.states_context or run.source == "recorder"
    yield TaskDescribed(
        **header(run, "task.described", call.start, outline.span, "model"),
        basis="observed",
        model=facts.get("model"),
        definition=_definition(step),
        context=None if knows_context else _context(step, run),
        effective=_offered(step),
    )
    arguments = step.content.get("handoffs") or ()
    for number, (tool, _) in enumerate(facts.get("handoffs", ())):
        place = header(run, "tool.called", call.end, call.span, number)
        yield ToolCalled(
            **place, tool=tool, effect="delegate", arguments=arguments[number] if arguments else None
        )
    if "answer" in step.content and lacks_answer(run) and not (outline.failed or call.failed):
        key = ["below"] if above else []  # Without it, the id is that of an answer without text.
        yield from answer(run, step.content["answer"], call.end, call.span, *key)


def lacks_answer(run: Run) -> bool:
    """Whether the run's answer must come from its model calls."""
    return run.source != "recorder" and not run.outline.states_answer


def _a2a(step: Step, trace: str) -> Iterator[Event]:
    outline, source_id = step.outline, step.facts["a2a_task"]
    run = Run(trace, outline, task_id("otlp", "a2a", source_id))
    identity = _identity(run, outline.conversation) | {"source_id": source_id}
    yield TaskStarted(**header(run, "task.started", outline.start), **identity, agent=outline.name)
    if status := step.facts.get("status"):
        yield TaskEnded(**header(run, "task.ended", outline.end), status=status)
