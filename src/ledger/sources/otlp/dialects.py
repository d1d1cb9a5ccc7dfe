"""Finds the dialect of a span, and reads what all of them have in common."""

from zlib import crc32

from ledger.limits import MAX_ENTRY_INTEGER
from ledger.sources.a2a.remote import ENDINGS
from ledger.sources.otlp import gen_ai, open_inference
from ledger.sources.otlp.declared import add_declarations
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_text, mapping
from ledger.sources.records import as_name

A2A_SDK = "a2a-sdk"
_RUNTIMES = {"openai_agents": "openai-agents", "langchain": "langgraph", gen_ai.PYDANTIC_AI: "pydantic-ai"}


def read(span: Span) -> Step:
    get = span.attributes.get
    start, end = (min(time // 1000, MAX_ENTRY_INTEGER) for time in (span.start_ns, span.end_ns))
    outline = Outline(span.span_id, span.parent_id, "other", start, max(start, end), span.status == "error")
    outline.cut = "remote" if span.parent_id and span.parent_is_remote else None
    if open_inference.KIND in span.attributes:
        step = open_inference.read(span, outline)
    elif "a2a.task.id" in span.attributes and "gen_ai.operation.name" not in span.attributes:
        step = _a2a(span, outline)
    else:
        step = gen_ai.read(span, outline)
    if outline.role == "other":
        return step
    outline.heading = crc32(f"{span.status} {span.name}".encode(errors="surrogatepass"))
    outline.entered = step.facts.pop("entered", None)
    outline.handoffs = [target for _, target in step.facts.get("handoffs", ())]
    if outline.role in ("tool", "model"):
        if agent := as_name(get("gen_ai.agent.name")):  # In case the agent's own span never comes.
            step.facts["agent"] = agent
    else:
        outline.conversation = as_name(as_text(get("gen_ai.conversation.id") or get("session.id")))
        outline.service = as_name(span.resource.get("service.name"))
        outline.runtime = outline.runtime or _RUNTIMES.get(span.scope.rpartition(".")[2], "otlp")
    if outline.failed and (error := _error(span)):
        step.content["error"] = error
    if outline.role == "agent":
        if person := as_name(as_text(get("user.id") or get("enduser.id"))):
            step.content["person"] = person
        if label := as_text(mapping(get("metadata")).get("task_revision")):
            step.content["task_revision"] = label
    add_declarations(step, gen_ai.run_metadata(span) | span.attributes)
    return step


def _a2a(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    if not (task := as_name(get("a2a.task.id"))):
        return Step(outline)
    outline.role, outline.name, outline.runtime = "a2a", as_name(get("gen_ai.agent.name")), A2A_SDK
    state = str(get("a2a.task.state")).lower().removeprefix("task_state_")
    return Step(outline, {"a2a_task": task, "status": ENDINGS.get(state)})


def _error(span: Span) -> str | None:
    raised = next((event.attributes for event in span.events if event.name == "exception"), {})
    return as_text(
        span.status_message
        or raised.get("exception.message")
        or span.attributes.get("error.type")
        or raised.get("exception.type")
    )
