"""Reads spans in OpenTelemetry's GenAI conventions. Most other dialects build on this one."""

from typing import Any

from ledger.config.instrumentations import instrumentation_of
from ledger.sources.otlp import messages
from ledger.sources.otlp.dialects import gen_ai_content as content
from ledger.sources.otlp.exchange import Exchange, definitions_in
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import (
    as_label,
    as_text,
    decoded,
    first,
    members,
    numbered,
    objects,
    structured,
    unless_hidden,
)
from ledger.sources.records import as_name

OPERATION = "gen_ai.operation.name"
_MODEL_CALLS = ("chat", "generate_content", "text_completion", "completion")
_WORKFLOWS = ("invoke_workflow", "invoke_swarm", "invoke_graph")
# Their agents' spans hold a turn's new messages only, so they cannot show that there was no history.
_WITHOUT_HISTORY = ("strands", "agent-framework")
_VERCEL_7 = "gen_ai"
_VERCEL_7_CONVERSATION = "ai.settings.context.sessionId"


def read(span: Span, outline: Outline) -> Step:
    attributes = span.attributes
    operation = first(attributes, OPERATION, "llm.request.type")
    if operation == "invoke_agent":
        return agent(span, outline)
    if operation in _MODEL_CALLS:
        return exchange_in(span).as_step(outline)
    if operation == "execute_tool":
        return tool(span, outline)
    if operation in _WORKFLOWS:
        outline.role = "workflow"
        outline.name = as_name(first(attributes, "gen_ai.workflow.name", "gen_ai.agent.name"))
    elif operation is None:  # The application's own span, which may name the conversation.
        outline.conversation = as_label(attributes.get("gen_ai.conversation.id"))
    return Step(outline, {"is_setup": operation == "create_agent" or span.name == "workflow.build" or None})


def read_log_records(span: Span, outline: Outline) -> Step:
    step = exchange_in(span).as_step(outline)
    outline.role = "detail"
    names = [event.name for event in span.events]
    # An exporter's batch may end within a call's messages, and a part of them can look like a fresh start.
    if content.DETAILS not in names and (names[:1], names[-1:]) != (
        ["gen_ai.system.message"],
        [content.CHOICE],
    ):
        step.facts.pop("context", None)
    return step


def agent(span: Span, outline: Outline) -> Step:
    attributes, runtime = content.attributes_of(span), instrumentation_of(span.scope).runtime
    given, replies = content.given_in(span, attributes), content.replies_in(span, attributes)
    brief = messages.brief_in(given)
    answer = replies[-1].closing if replies and replies[-1].role == "assistant" else None
    outline.role, outline.name = "agent", as_name(attributes.get("gen_ai.agent.name"))
    outline.conversation = as_label(first(attributes, "gen_ai.conversation.id", _VERCEL_7_CONVERSATION))
    outline.may_be_handed_to = runtime == "openai-agents"
    outline.states_brief, outline.states_answer = brief is not None, answer is not None
    facts = {
        "model": as_name(first(attributes, "gen_ai.request.model", "model_name")),
        "offered": _offered(attributes),
        "answers": answer is not None,
        "context": None if runtime in _WITHOUT_HISTORY else messages.context_in(given),
    }
    system = [message.text for message in given if message.role == "system"]
    texts = {
        "brief": brief,
        "answer": answer,
        "instructions": content.instructions_in(attributes) or messages.text_of(system),
        "description": as_text(attributes.get("gen_ai.agent.description")) or None,
    }
    return Step(outline, facts, texts)


def tool(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    outline.role = "tool"
    name = as_name(get("gen_ai.tool.name")) or as_name(span.name.removeprefix("execute_tool "))
    arguments, output = structured(get("gen_ai.tool.call.arguments")), get("gen_ai.tool.call.result")
    return Step(
        outline,
        {"tool": name},
        {
            "arguments": None if arguments == "None" else arguments,  # Agent Framework's word for none.
            "output": decoded(output) if span.scope == _VERCEL_7 else unless_hidden(output),
        },
    )


def exchange_in(span: Span) -> Exchange:
    attributes, runtime = content.attributes_of(span), instrumentation_of(span.scope).runtime
    return Exchange(
        given=content.given_in(span, attributes),
        replies=content.replies_in(span, attributes),
        tools=objects(attributes.get("gen_ai.tool.definitions"))
        or numbered(attributes, "llm.request.functions"),
        instructions=content.instructions_in(attributes),
        finish_reason=content.finish_reason_in(span, attributes),
        model=first(attributes, "gen_ai.response.model", "gen_ai.request.model"),
        input_tokens=first(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
        output_tokens=first(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        cached_tokens=first(
            attributes, "gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"
        ),
        cache_write_tokens=first(
            attributes,
            "gen_ai.usage.cache_write.input_tokens",
            "gen_ai.usage.cache_creation.input_tokens",
            "gen_ai.usage.cache_creation_input_tokens",
        ),
        hands_off=runtime in ("openai-agents", "otlp"),
        handoff_prefix="handoff_to_" if runtime == "agent-framework" else None,
    )


def _offered(attributes: dict[str, Any]) -> list[str] | None:
    defined = definitions_in(objects(attributes.get("gen_ai.tool.definitions")))
    return [*defined] or [*filter(None, map(as_name, members(attributes.get("gen_ai.agent.tools"))))] or None
