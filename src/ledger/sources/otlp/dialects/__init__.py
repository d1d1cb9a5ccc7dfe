"""Finds the dialect of a span, and reads what all of them have in common.

A dialect is a function that gives a span's `Step`. Each module says in what its spans are unusual.
"""

from collections.abc import Callable
from zlib import crc32

from ledger.config.instrumentations import instrumentation_of
from ledger.limits import MAX_ENTRY_INTEGER
from ledger.sources.otlp.declared import add_declarations, add_recorder_link
from ledger.sources.otlp.dialects import (
    a2a,
    adk,
    claude_code,
    crewai,
    gen_ai,
    open_inference,
    open_llmetry,
    pydantic_ai,
    smolagents,
    strands,
    vercel,
)
from ledger.sources.otlp.span import LOG_RECORDS, Span
from ledger.sources.otlp.step import EDITION, WORKING_ROLES, Outline, Step
from ledger.sources.otlp.values import as_label, as_text, first, mapping
from ledger.sources.records import as_name

Dialect = Callable[[Span, Outline], Step]

# The first of these attributes that a span has decides, then its runtime, and else it is read as `gen_ai`.
_BY_ATTRIBUTE: dict[str, Dialect] = {
    LOG_RECORDS: gen_ai.read_log_records,
    open_inference.KIND: open_inference.read,
    "ai.operationId": vercel.read,
    "traceloop.span.kind": open_llmetry.read,
    "gen_ai.workflow.nodes": open_llmetry.read,
    "a2a.task.id": a2a.read,
}
_BY_RUNTIME: dict[str, Dialect] = {
    "pydantic-ai": pydantic_ai.read,
    "google-adk": adk.read,
    "strands": strands.read,
    "claude-code": claude_code.read,
}
_OPEN_INFERENCE_BY_RUNTIME: dict[str, Dialect] = {"smolagents": smolagents.read, "crewai": crewai.read}

_CONVERSATION = ("gen_ai.conversation.id", "session.id")
_PERSON = ("user.id", "enduser.id")


def read(span: Span) -> Step:
    outline, runtime = _outline(span), instrumentation_of(span.scope).runtime
    step = _dialect(span, runtime)(span, outline)
    role, attributes = outline.role, span.attributes
    is_root = not outline.parent or outline.cut
    if role in ("agent", "workflow") or (is_root and "is_setup" not in step.facts):
        outline.scope, outline.service = (
            as_name(span.scope) or "unknown",
            as_name(span.resource.get("service.name")),
        )
    if role == "other":
        return step
    outline.heading = crc32(f"{span.status} {span.name}".encode(errors="surrogatepass"))
    if role in ("agent", "workflow"):
        outline.conversation = outline.conversation or as_label(first(attributes, *_CONVERSATION))
        outline.runtime = runtime
    elif agent := as_name(attributes.get("gen_ai.agent.name")):  # In case the agent's own span never comes.
        step.facts["agent"] = agent
    if outline.failed and (error := _error(span)):
        step.content["error"] = error
    if role == "agent":
        if person := as_label(first(attributes, *_PERSON)):
            step.content["person"] = person
        if label := as_text(mapping(attributes.get("metadata")).get("task_revision")):
            step.content["task_revision"] = label
    if role in WORKING_ROLES:
        add_declarations(step, span.resource, pydantic_ai.run_metadata(span) | attributes)
        add_recorder_link(step, attributes)
    return step


def _dialect(span: Span, runtime: str) -> Dialect:
    for attribute, dialect in _BY_ATTRIBUTE.items():
        if attribute in span.attributes:
            is_open_inference = attribute == open_inference.KIND
            return _OPEN_INFERENCE_BY_RUNTIME.get(runtime, dialect) if is_open_inference else dialect
    return _BY_RUNTIME.get(runtime, gen_ai.read)


def _outline(span: Span) -> Outline:
    start, end = (min(time // 1000, MAX_ENTRY_INTEGER) for time in (span.start_ns, span.end_ns))
    if span.end_ns % 1_000_000 and not span.start_ns % 1_000_000:
        # JavaScript's SDK rounds starts down to the millisecond, so the next span may seem to overlap.
        end -= end % 1000 + 1
    outline = Outline(span.span_id, span.parent_id, "other", start, max(start, end), span.status == "error")
    outline.cut = "remote" if span.parent_id and span.parent_is_remote else None
    outline.edition = EDITION
    return outline


def _error(span: Span) -> str | None:
    raised = next((event.attributes for event in span.events if event.name == "exception"), {})
    return as_text(
        span.status_message
        or raised.get("exception.message")
        or span.attributes.get("error.type")
        or raised.get("exception.type")
    )
