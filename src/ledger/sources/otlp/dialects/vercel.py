"""Reads the `ai.*` spans of the Vercel AI SDK up to version 6. A `generateText` is an agent's run."""

from ledger.sources.otlp import messages
from ledger.sources.otlp.dialects import gen_ai
from ledger.sources.otlp.exchange import Exchange
from ledger.sources.otlp.messages import Message
from ledger.sources.otlp.span import Attributes, Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_label, as_text, decoded, first, mapping, objects
from ledger.sources.records import as_name

_RUNS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_METADATA = "ai.telemetry.metadata."
_CONVERSATION = [_METADATA + key for key in ("sessionId", "conversationId", "threadId", "chatId")]
_REPLY = ("ai.response.object", "ai.response.text")
# A stream that broke off ends so, with the text of an earlier step. Only its model calls show an answer.
_UNCLEAR_ENDS = ("other", "unknown", "error")


def read(span: Span, outline: Outline) -> Step:
    attributes, operation = span.attributes, str(span.attributes["ai.operationId"])
    if operation in _RUNS:
        return _agent(attributes, outline)
    if operation.rpartition(".")[0] in _RUNS:
        return _exchange(span).as_step(outline)
    if operation != "ai.toolCall":
        return gen_ai.read(span, outline)
    outline.role = "tool"
    content = {
        "arguments": decoded(first(attributes, "ai.toolCall.args", "ai.toolCall.input")),
        "output": decoded(first(attributes, "ai.toolCall.result", "ai.toolCall.output")),
    }
    return Step(outline, {"tool": as_name(attributes.get("ai.toolCall.name"))}, content)


def _agent(attributes: Attributes, outline: Outline) -> Step:
    get = attributes.get
    outline.role, outline.name = "agent", as_name(get("ai.telemetry.functionId"))
    outline.conversation = as_label(first(attributes, *_CONVERSATION))
    prompt = mapping(get("ai.prompt"))
    said = first(prompt, "messages", "prompt")
    given = [Message("user", said)] if isinstance(said, str) else messages.listed(said)
    answer, reason = as_text(first(attributes, *_REPLY)) or None, get("ai.response.finishReason")
    outline.states_brief, outline.states_answer = True, reason not in _UNCLEAR_ENDS
    facts = {
        "model": as_name(get("ai.model.id")),
        # A run that reaches its limit of steps ends on a tool call.
        "answers": reason == "stop" or (answer is not None and reason not in ("tool-calls", *_UNCLEAR_ENDS)),
        "context": messages.context_in(given),
    }
    content = {
        "brief": messages.brief_in(given),
        "answer": answer,
        "instructions": messages.text_of(prompt.get("system")),
        "person": as_label(get(f"{_METADATA}userId")),
    }
    return Step(outline, facts, content)


def _exchange(span: Span) -> Exchange:
    attributes, exchange = span.attributes, gen_ai.exchange_in(span)
    exchange.given = messages.listed(attributes.get("ai.prompt.messages"))
    text, calls = first(attributes, *_REPLY), attributes.get("ai.response.toolCalls")
    if text or calls:
        exchange.replies = [messages.parse({"role": "assistant", "content": text, "tool_calls": calls})]
    exchange.tools = objects(attributes.get("ai.prompt.tools"))
    exchange.cached_tokens = attributes.get("ai.usage.cachedInputTokens")
    exchange.cache_write_tokens = attributes.get("ai.usage.inputTokenDetails.cacheWriteTokens")
    return exchange
