"""Reads OpenInference spans, as its instrumentations of OpenAI Agents and of LangGraph emit them."""

from typing import Any

from ledger.sources.otlp import messages
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_count, as_text, mapping, objects, structured, unless_hidden
from ledger.sources.records import as_name, lookup

KIND = "openinference.span.kind"


def read(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    kind = str(get(KIND)).upper()
    of_openai_agents = span.scope.endswith("openai_agents")
    if kind == "TOOL":
        # A handoff's span says less than the model call that asked for it.
        is_handoff = "tool.name" not in span.attributes and span.name.startswith("handoff")
        return Step(outline) if is_handoff else _tool(span, outline)
    if kind == "LLM":
        return _model(span, outline, hands_off=of_openai_agents)
    if kind in ("AGENT", "CHAIN") and span.scope.endswith("langchain"):
        return _chain(span, outline)
    if kind == "AGENT" and ("agent.name" in span.attributes or not of_openai_agents):
        return _agent(span, outline)
    if kind in ("AGENT", "CHAIN"):
        outline.role, outline.name = "workflow", as_name(span.name)
    return Step(outline)


def _agent(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    outline.role, outline.name = "agent", as_name(get("agent.name")) or as_name(span.name)
    if span.scope.endswith("openai_agents"):
        outline.handed_from = as_name(get("graph.node.parent_id"))
        outline.handed_to = outline.handed_from is not None
    brief, answer = as_text(get("input.value")), as_text(get("output.value"))
    outline.states_brief, outline.states_answer = brief is not None, answer is not None
    return Step(outline, {"answers": answer is not None}, {"brief": brief, "answer": answer})


def _chain(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    metadata = mapping(get("metadata"))
    outline.role, outline.name = "workflow", as_name(span.name)
    is_unnamed_agent = span.name == "LangGraph" and metadata.get("ls_integration") == "langchain_create_agent"
    if span.name == metadata.get("lc_agent_name") or is_unnamed_agent:
        outline.role, outline.states_brief, outline.states_answer = "agent", True, True
    elif "messages" in mapping(get("input.value")) and (
        outline.failed or "messages" in mapping(get("output.value"))
    ):
        outline.is_graph = True
    else:
        return Step(outline)
    outline.is_turn = "__pregel_push" not in str(metadata.get("langgraph_triggers"))
    given, said = messages.from_native(get("input.value")), messages.from_native(get("output.value"))
    answer = as_text(mapping(get("output.value")).get("structured_response"))
    answers = answer is not None or (not said and not outline.failed)
    if answer is None and said and said[-1].role == "assistant" and not said[-1].calls:
        answers, answer = True, said[-1].text
    others = any(each.role == "assistant" and each.author not in (None, outline.name) for each in given)
    facts = {
        "answers": answers,
        "context": "inherited" if others else "fresh" if messages.opens_fresh(given) else None,
    }
    content = {"brief": messages.brief_in(given), "answer": answer}
    return Step(outline, facts, content)


def _tool(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    outline.role = "tool"
    output = unless_hidden(get("output.value"))
    if span.scope.endswith("langchain") and (message := mapping(output)).get("type") == "tool":
        message = mapping(message.get("data")) or message
        output = message.get("content")
        outline.failed |= message.get("status") == "error"
    tool = as_name(get("tool.name")) or as_name(span.name)
    return Step(outline, {"tool": tool}, {"arguments": structured(get("input.value")), "output": output})


def _model(span: Span, outline: Outline, *, hands_off: bool) -> Step:
    get = span.attributes.get
    outline.role = "model"
    given = messages.from_flattened(messages.numbered(span.attributes, "llm.input_messages"))
    replies = messages.from_flattened(messages.numbered(span.attributes, "llm.output_messages"))
    tools = objects(
        [tool.get("tool.json_schema") for tool in messages.numbered(span.attributes, "llm.tools")]
    )
    if span.dropped_attributes:  # Any flattened list may have lost members. The raw values stay whole.
        given, replies, tools = _from_raw_values(span, given, replies)
    elif hands_off:  # The flattened reply leaves empty arguments out.
        replies = messages.from_native(mapping(get("output.value"))) or replies
    facts, content = messages.exchange(given, replies, tools or None, hands_off=hands_off)
    facts |= {
        "model": as_name(get("llm.model_name")),
        "input_tokens": as_count(get("llm.token_count.prompt")),
        "output_tokens": as_count(get("llm.token_count.completion")),
        "cached_tokens": as_count(get("llm.token_count.prompt_details.cache_read")),
    }
    return Step(outline, facts, content)


def _from_raw_values(
    span: Span, given: list[messages.Message], replies: list[messages.Message]
) -> tuple[list[messages.Message], list[messages.Message], list[dict[str, Any]]]:
    get = span.attributes.get
    response, parameters = mapping(get("output.value")), mapping(get("llm.invocation_parameters"))
    whole = messages.from_native(get("input.value"))
    if not any(message.role == "system" for message in whole):
        system = [message for message in given if message.role == "system"]
        whole = (system or [messages.Message("system", as_text(lookup(response, "instructions")))]) + whole
    tools = objects(response.get("tools") or parameters.get("tools"))
    return whole, messages.from_native(response) or replies, tools
