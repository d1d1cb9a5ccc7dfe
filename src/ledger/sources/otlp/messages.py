"""Parses a model's messages. Formats differ in the names of their fields, so one parser reads them all."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ledger.sources.otlp.values import (
    as_text,
    first,
    mapping,
    members,
    numbered,
    objects,
    structured,
    unless_hidden,
)
from ledger.sources.records import as_name

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}

# A part has its kind as its `type` or, in the formats of Bedrock and Gemini, as the key of its value.
_TEXTS = ("text", "input_text", "output_text")
_CALLS = ("tool_call", "tool-call", "tool_use", "toolUse", "function_call", "functionCall")
_RESULTS = (
    *("tool_call_response", "tool-result", "tool_result"),
    *("toolResult", "function_response", "functionResponse"),
)
_KINDS = (*_TEXTS, *_CALLS, *_RESULTS)

# ADK gives an agent what other agents did as messages of the user.
_QUOTATION = "For context:"

ToolRequest = tuple[str, Any]
"""A tool's name, with the arguments."""


@dataclass(frozen=True)
class Message:
    """One message to or from a model. The role "quoted" marks another agent's work."""

    role: str
    text: str | None = None
    calls: list[ToolRequest] = field(default_factory=list)
    author: str | None = None
    closing: str | None = None
    """The text after its last tool call or result. Some frameworks put a whole run into one message."""


def parse(fields: dict[str, Any]) -> Message:
    """A message with its content in `parts` or `content`, and perhaps a list of `tool_calls`."""
    content, role = fields.get("parts") or fields.get("content"), _role(fields)
    parts = content if isinstance(content, list) else []
    kinds = list(map(_kind, parts))
    text = text_of(content)
    if role == "user" and any(kind in _RESULTS for kind in kinds) and "text" not in kinds:
        role = "tool"
    elif role == "user" and len(parts) > 1 and (text or "").startswith(_QUOTATION):
        role = "quoted"
    calls = objects(fields.get("tool_calls")) or [
        mapping(part.get(kind)) or part for kind, part in zip(kinds, parts, strict=True) if kind in _CALLS
    ]
    tools = [place for place, kind in enumerate(kinds) if kind in _CALLS or kind in _RESULTS]
    closing = text_of(parts[tools[-1] + 1 :]) if tools else None if calls else text
    return Message(role, text, list(map(_request, calls)), as_name(fields.get("name")), closing)


def listed(value: Any) -> list[Message]:
    return [parse(fields) for fields in objects(value)]


def flattened(attributes: dict[str, Any], prefix: str) -> list[Message]:
    """Messages that OpenInference or OpenLLMetry spread over the attributes `prefix.N.*`."""
    return [_unflattened(_without("message.", fields)) for fields in numbered(attributes, prefix)]


def native(value: Any) -> list[Message]:
    """Items of OpenAI's APIs, or LangChain's messages, as an application passes them."""
    value = structured(value)
    items = first(value, "messages", "output") if isinstance(value, dict) else value
    if isinstance(items, str):
        return [Message("user", items)]
    if not isinstance(items, list):
        return []
    if len(items) == 1 and objects(items[0]):  # LangChain calls a model with a batch of one.
        items = members(items[0])
    return [_native(item) for item in items]


def text_of(content: Any) -> str | None:
    """The text in a message's content, without reasoning, pictures and the like."""
    if not isinstance(content, list):
        return as_text(content)
    texts = (
        first(part, "content", "text") if isinstance(part, dict) else part
        for part in content
        if _kind(part) in _TEXTS
    )
    return "\n".join(text for text in map(unless_hidden, texts) if isinstance(text, str)) or None


def brief_in(messages: list[Message]) -> str | None:
    return next((message.text for message in reversed(messages) if message.role == "user"), None)


def context_in(messages: Iterable[Message]) -> str | None:
    """The context that a model's input shows. Anything beside the brief may be the agent's own history."""
    roles = [message.role for message in messages if message.role != "system"]
    return "inherited" if "quoted" in roles else "fresh" if roles == ["user"] else None


def _kind(part: Any) -> Any:
    if not isinstance(part, dict):
        return "text"
    if part.get("thought"):
        return "reasoning"
    return part.get("type") or next((kind for kind in _KINDS if part.get(kind) is not None), None)


def _role(fields: dict[str, Any]) -> str:
    role = str(fields.get("role") or fields.get("type")).lower()
    return _ROLES.get(role, role)


def _request(call: dict[str, Any]) -> ToolRequest:
    call = mapping(call.get("function")) or call
    name = as_name(first(call, "name", "toolName")) or "unknown"
    return name, structured(first(call, "arguments", "args", "input"))


def _unflattened(fields: dict[str, Any]) -> Message:
    texts = [part.get("message_content.text") for part in numbered(fields, "contents")]
    calls = [_without("tool_call.function.", call) for call in numbered(fields, "tool_calls")]
    return parse(fields | {"content": as_text(fields.get("content")) or texts, "tool_calls": calls})


def _without(prefix: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in fields.items()}


def _native(item: Any) -> Message:
    match item:
        case [str(role), content]:
            return parse({"role": role, "content": content})
        case {"type": "function_call"}:
            return Message("assistant", calls=[_request(item)])
        case {"data": dict(inner)} | {"kwargs": dict(inner)} | dict(inner):
            return parse(item | inner)
    return Message("user", as_text(item))
