"""Finds the messages of a span in the GenAI conventions, wherever a generation of them puts those.

The current one has `gen_ai.input.messages` and its like, on the span or on an event. The one before has an
event for each message. Before that, messages were spread over `gen_ai.prompt.N.*`.
"""

from typing import Any

from ledger.sources.otlp import messages
from ledger.sources.otlp.messages import Message
from ledger.sources.otlp.span import Attributes, Span, SpanEvent
from ledger.sources.otlp.values import first, mapping, members, objects, structured

DETAILS = "gen_ai.client.inference.operation.details"
CHOICE = "gen_ai.choice"
MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_DESCRIBING_EVENTS = (DETAILS, "gen_ai.content.prompt", "gen_ai.content.completion")
_BEDROCK_BLOCKS = {"text", "toolUse", "toolResult", "reasoningContent", "image", "document", "video", "json"}


def attributes_of(span: Span) -> Attributes:
    """The span's attributes, with those of the events that stand in for them."""
    described = [event.attributes for event in span.events if event.name in _DESCRIBING_EVENTS]
    if not described:
        return span.attributes
    return {name: value for fields in (*described, span.attributes) for name, value in fields.items()}


def given_in(span: Span, attributes: Attributes) -> list[Message]:
    return (
        messages.listed(first(attributes, "gen_ai.input.messages", "gen_ai.prompt"))
        or [
            _message(MESSAGE_EVENTS[each.name], _body(each))
            for each in span.events
            if each.name in MESSAGE_EVENTS
        ]
        or messages.flattened(attributes, "gen_ai.prompt")
    )


def replies_in(span: Span, attributes: Attributes) -> list[Message]:
    return (
        messages.listed(first(attributes, "gen_ai.output.messages", "gen_ai.completion"))
        or list(map(_choice, choices_in(span)))
        or messages.flattened(attributes, "gen_ai.completion")
    )


def choices_in(span: Span) -> list[Attributes]:
    return [_body(event) for event in span.events if event.name == CHOICE]


def finish_reason_in(span: Span, attributes: Attributes) -> Any:
    stated = members(attributes.get("gen_ai.response.finish_reasons"))
    return next(iter(stated or [choice.get("finish_reason") for choice in choices_in(span)]), None)


def instructions_in(attributes: Attributes) -> str | None:
    return messages.text_of(structured(attributes.get("gen_ai.system_instructions")))


def _body(event: SpanEvent) -> Attributes:
    """An event's fields. Azure's SDKs put them into one attribute."""
    return mapping(event.attributes.get("gen_ai.event.content")) or event.attributes


def _choice(body: Attributes) -> Message:
    reply = body.get("message", body)
    return _message("assistant", reply if isinstance(reply, dict) else {"content": reply})


def _message(role: str, body: Attributes) -> Message:
    content = body.get("content")
    if isinstance(content, dict) and "parts" in content:  # ADK puts in Gemini's whole message.
        content = content["parts"]
    elif is_bedrock_content(content):
        content = structured(content)
    return messages.parse({"role": role, "content": content, "tool_calls": body.get("tool_calls")})


def is_bedrock_content(value: Any) -> bool:
    """Whether it is a list of Bedrock's blocks, which an attribute holds as JSON, and no text of its own."""
    return any(len(block) == 1 and block.keys() <= _BEDROCK_BLOCKS for block in objects(value))
