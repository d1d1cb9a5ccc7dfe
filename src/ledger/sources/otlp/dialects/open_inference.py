"""Reads OpenInference's spans, with the peculiarities of those for OpenAI Agents and LangGraph."""

from ledger.config.instrumentations import instrumentation_of
from ledger.sources.otlp import messages
from ledger.sources.otlp.dialects import langchain
from ledger.sources.otlp.exchange import Exchange
from ledger.sources.otlp.messages import Message
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_text, first, mapping, numbered, objects, structured, unless_hidden
from ledger.sources.records import as_name

KIND = "openinference.span.kind"
INPUT, OUTPUT = "input.value", "output.value"


def read(span: Span, outline: Outline) -> Step:
    get, kind = span.attributes.get, kind_of(span)
    runtime = instrumentation_of(span.scope).runtime
    if kind == "TOOL":
        # A handoff's span says less than the model call that asked for it.
        is_handoff = "tool.name" not in span.attributes and span.name.startswith("handoff")
        return Step(outline) if is_handoff else _tool(span, outline, runtime)
    if kind == "LLM":
        return _exchange(span, hands_off=runtime == "openai-agents").as_step(outline)
    if kind not in ("AGENT", "CHAIN"):
        return Step(outline)
    if runtime == "langgraph":
        return langchain.chain(outline, span.name, mapping(get("metadata")), get(INPUT), get(OUTPUT))
    if kind == "CHAIN" or (runtime == "openai-agents" and "agent.name" not in span.attributes):
        outline.role, outline.name = "workflow", as_name(span.name)
        return Step(outline)
    outline.role, outline.name = "agent", as_name(get("agent.name")) or as_name(span.name)
    if runtime == "openai-agents":
        outline.handed_from = as_name(get("graph.node.parent_id"))
        outline.handed_to = outline.handed_from is not None
    brief, answer = as_text(get(INPUT)), as_text(get(OUTPUT))
    outline.states_brief, outline.states_answer = brief is not None, OUTPUT in span.attributes
    return Step(outline, {"answers": outline.states_answer}, {"brief": brief, "answer": answer})


def kind_of(span: Span) -> str:
    return str(span.attributes[KIND]).upper()


def _tool(span: Span, outline: Outline, runtime: str) -> Step:
    get = span.attributes.get
    outline.role, output = "tool", unless_hidden(get(OUTPUT))
    if runtime == "langgraph":
        output = langchain.tool_output(outline, output)
    tool = as_name(get("tool.name")) or as_name(span.name)
    return Step(outline, {"tool": tool}, {"arguments": structured(get(INPUT)), "output": output})


def _exchange(span: Span, *, hands_off: bool) -> Exchange:
    attributes, get = span.attributes, span.attributes.get
    exchange = Exchange(
        given=messages.flattened(attributes, "llm.input_messages"),
        replies=messages.flattened(attributes, "llm.output_messages"),
        tools=objects([tool.get("tool.json_schema") for tool in numbered(attributes, "llm.tools")]),
        model=get("llm.model_name"),
        input_tokens=get("llm.token_count.prompt"),
        output_tokens=get("llm.token_count.completion"),
        cached_tokens=get("llm.token_count.prompt_details.cache_read"),
        cache_write_tokens=get("llm.token_count.prompt_details.cache_write"),
        hands_off=hands_off,
    )
    if span.dropped_attributes:
        _complete(exchange, span)
    elif hands_off:  # The flattened reply leaves empty arguments out.
        # A streamed chat completion is not flattened at all, and is a list of one response.
        response = mapping(get(OUTPUT)) or next(iter(objects(get(OUTPUT))), {})
        exchange.replies = messages.native(response) or exchange.replies
    return exchange


def _complete(exchange: Exchange, span: Span) -> None:
    """Take the messages from the raw values, which stay whole when a flattened list loses members."""
    get = span.attributes.get
    response, parameters = mapping(get(OUTPUT)), mapping(get("llm.invocation_parameters"))
    given = messages.native(get(INPUT))
    if not any(message.role == "system" for message in given):
        system = [message for message in exchange.given if message.role == "system"]
        given = (system or [Message("system", as_text(response.get("instructions")))]) + given
    exchange.given, exchange.replies = given, messages.native(response) or exchange.replies
    exchange.tools = objects(first(response, "tools") or parameters.get("tools"))
