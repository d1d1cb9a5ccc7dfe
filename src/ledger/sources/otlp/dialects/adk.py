"""Reads Google ADK's spans. A transfer is a tool call, after which the target runs beside its source.

The older schema has Gemini's requests and responses in attributes of its own.
"""

from dataclasses import replace

from ledger.sources.otlp import messages
from ledger.sources.otlp.dialects import gen_ai
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import ANY_AGENT, Outline, Step
from ledger.sources.otlp.values import first, mapping, objects

_PREFIX = "gcp.vertex.agent."
# Parallel calls get one more span with this name, which stands for no call.
_MERGED = "(merged tools)"
_NO_RESPONSE = {"result": "<not specified>"}


def read(span: Span, outline: Outline) -> Step:
    if span.name == "call_llm":
        return _model(span, outline)
    if span.attributes.get("gen_ai.tool.name") == _MERGED:
        return Step(outline)
    step = gen_ai.read(span, outline)
    if outline.role != "tool":
        return step
    if step.facts.get("tool") == "transfer_to_agent":
        outline.handoffs = [ANY_AGENT]
    response = mapping(span.attributes.get(f"{_PREFIX}tool_response"))
    older = {
        "arguments": mapping(span.attributes.get(f"{_PREFIX}tool_call_args")) or None,
        "output": None if response in ({}, _NO_RESPONSE) else response,
    }
    return Step(outline, step.facts, older | step.content)


def _model(span: Span, outline: Outline) -> Step:
    request, response = (
        mapping(span.attributes.get(f"{_PREFIX}llm_{part}")) for part in ("request", "response")
    )
    config = mapping(request.get("config"))
    declared = (first(tool, "function_declarations") for tool in objects(config.get("tools")))
    return replace(
        gen_ai.exchange_in(span),
        given=messages.listed(request.get("contents")),
        replies=messages.listed([response.get("content")]),
        tools=[function for functions in declared for function in objects(functions)],
        instructions=messages.text_of(config.get("system_instruction")),
    ).as_step(outline)
