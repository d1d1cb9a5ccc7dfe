"""Reads spans in the GenAI conventions, as pydantic-ai and the OpenAI Agents instrumentation emit them."""

from typing import Any

from ledger.sources.otlp import messages
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_count, as_text, mapping, objects, structured
from ledger.sources.records import as_name

PYDANTIC_AI = "pydantic-ai"
_MODEL_CALLS = ("chat", "generate_content", "text_completion")


def read(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    operation = get("gen_ai.operation.name")
    if operation == "invoke_agent":
        return _agent(span, outline)
    if operation == "invoke_workflow":
        outline.role, outline.name = "workflow", as_name(get("gen_ai.workflow.name"))
    elif operation in _MODEL_CALLS:
        return _model(span, outline)
    elif operation == "execute_tool":
        outline.role = "tool"
        tool = as_name(get("gen_ai.tool.name")) or as_name(span.name.removeprefix("execute_tool "))
        arguments = structured(get("gen_ai.tool.call.arguments"))
        return Step(
            outline, {"tool": tool}, {"arguments": arguments, "output": get("gen_ai.tool.call.result")}
        )
    return Step(outline)


def _agent(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    outline.role, outline.name = "agent", as_name(get("gen_ai.agent.name"))
    outline.may_be_handed_to = span.scope.endswith("openai_agents")
    facts: dict[str, Any] = {"model": as_name(get("gen_ai.request.model") or get("model_name"))}
    if span.scope == PYDANTIC_AI:
        outline.states_brief = outline.states_answer = True
        earlier = as_count(get("pydantic_ai.new_message_index")) or 0
        said = messages.from_gen_ai(get("pydantic_ai.all_messages"))[earlier:]
        # Later messages with this role are the framework's requests to try again.
        brief = next((message.text for message in said if message.role == "user"), None)
        answer = as_text(get("final_result"))
        facts["history"] = earlier > 0
        ends_answered = not said or any(message.role == "assistant" for message in said)
        facts["answers"] = answer is not None or (not outline.failed and ends_answered and not brief)
    else:
        given = messages.from_gen_ai(get("gen_ai.input.messages"))
        replies = messages.from_gen_ai(get("gen_ai.output.messages"))
        brief, answer = messages.brief_in(given), replies[-1].text if replies else None
        outline.states_brief, outline.states_answer = brief is not None, answer is not None
        facts |= {"answers": answer is not None, "context": "fresh" if messages.opens_fresh(given) else None}
    description = as_text(get("gen_ai.agent.description"))
    content = {
        "brief": brief,
        "answer": answer,
        "instructions": _instructions(span),
        "description": description,
    }
    return Step(outline, facts, content)


def _model(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    outline.role = "model"
    replies = messages.from_gen_ai(get("gen_ai.output.messages"))
    facts, content = messages.exchange(
        messages.from_gen_ai(get("gen_ai.input.messages")),
        replies,
        objects(get("gen_ai.tool.definitions")) or None,
        hands_off=span.scope != PYDANTIC_AI,
    )
    if not replies and get("gen_ai.response.finish_reasons") == ["stop"]:  # Content is off.
        facts["answers"] = True
    facts |= {
        "model": as_name(get("gen_ai.response.model") or get("gen_ai.request.model")),
        "input_tokens": as_count(get("gen_ai.usage.input_tokens")),
        "output_tokens": as_count(get("gen_ai.usage.output_tokens")),
        "cached_tokens": as_count(get("gen_ai.usage.cache_read.input_tokens")),
    }
    return Step(outline, facts, content | {"instructions": _instructions(span) or content["instructions"]})


def _instructions(span: Span) -> str | None:
    return messages.text_of(structured(span.attributes.get("gen_ai.system_instructions")))


def run_metadata(span: Span) -> dict[str, Any]:
    """A pydantic-ai run's metadata. LangGraph repeats its own on all spans below, so it names no run."""
    return mapping(span.attributes.get("metadata")) if span.scope == PYDANTIC_AI else {}
