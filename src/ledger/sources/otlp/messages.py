"""Parses a model's messages from four formats, and extracts the facts of one model call."""

import re
from dataclasses import dataclass, field
from typing import Any

from ledger.sources.otlp.values import as_text, mapping, objects, slug, structured, unless_hidden
from ledger.sources.records import as_name, lookup

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}
_TRANSFER = "transfer_to_"
_HANDOFF_DESCRIPTION = re.compile(r"Handoff to the (.{1,256}?) agent to handle the request")


@dataclass(frozen=True)
class Message:
    """One message to or from a model."""

    role: str
    text: str | None = None
    calls: list[tuple[str, Any]] = field(default_factory=list)
    """Each tool's name, with the arguments."""
    author: str | None = None


def from_gen_ai(value: Any) -> list[Message]:
    messages = []
    for message in objects(value):
        parts = objects(message.get("parts"))
        calls = [_call(part, "arguments") for part in parts if part.get("type") == "tool_call"]
        text = text_of(parts or message.get("content"))
        # pydantic-ai gives tool results the role "user", and may put the next prompt beside them.
        responds = any(part.get("type") == "tool_call_response" for part in parts)
        prompts = any(part.get("type") == "text" for part in parts)
        messages.append(Message("tool" if responds and not prompts else _role(message), text, calls))
    return messages


def from_flattened(messages: list[dict[str, Any]]) -> list[Message]:
    """OpenInference's messages, each given as its attributes without `llm.input_messages.N.`."""
    return [
        Message(
            _role({"role": message.get("message.role")}),
            as_text(message.get("message.content"))
            or text_of([part.get("message_content.text") for part in numbered(message, "message.contents")]),
            [
                _call(
                    {key.removeprefix("tool_call.function."): value for key, value in call.items()},
                    "arguments",
                )
                for call in numbered(message, "message.tool_calls")
            ],
            as_name(message.get("message.name")),
        )
        for message in messages
    ]


def from_native(value: Any) -> list[Message]:
    """Items of OpenAI's APIs, or LangChain's messages, as `input.value` and `output.value` hold them."""
    value = structured(value)
    items = value.get("messages", value.get("output")) if isinstance(value, dict) else value
    if isinstance(items, str):
        return [Message("user", items)]
    if not isinstance(items, list):
        return []
    if len(items) == 1 and objects(items[0]):  # LangChain calls a model with a batch of one.
        items = items[0]
    return [_native(item) for item in items]


def _native(item: Any) -> Message:
    match item:
        case [str(role), content]:
            return Message(_role({"role": role}), text_of(content))
        case {"type": "function_call"}:
            return Message("assistant", calls=[_call(item, "arguments")])
        case {"data": dict(inner)} | {"kwargs": dict(inner)} | dict(inner):
            calls = [
                _call(call["function"], "arguments")
                if isinstance(call.get("function"), dict)
                else _call(call, "args")
                for call in objects(inner.get("tool_calls"))
            ]
            return Message(
                _role(item | inner), text_of(inner.get("content")), calls, as_name(inner.get("name"))
            )
    return Message("user", as_text(item))


def _role(message: dict[str, Any]) -> str:
    role = str(message.get("role") or message.get("type")).lower()
    return _ROLES.get(role, role)


def _call(call: dict[str, Any], arguments: str) -> tuple[str, Any]:
    return as_name(call.get("name")) or "unknown", structured(call.get(arguments))


def numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The members of a list that was flattened to `prefix.N.key`."""
    members: dict[int, dict[str, Any]] = {}
    for name, value in attributes.items():
        if name.startswith(f"{prefix}."):
            number, _, key = name[len(prefix) + 1 :].partition(".")
            if number.isdecimal() and len(number) < 10:
                members.setdefault(int(number), {})[key] = value
    return [members[number] for number in sorted(members)]


def text_of(content: Any) -> str | None:
    """The text in a message's content, without reasoning, pictures and the like."""
    if not isinstance(content, list):
        return as_text(content)
    texts = (
        part.get("content", part.get("text")) if isinstance(part, dict) else part
        for part in content
        if not isinstance(part, dict) or part.get("type") in ("text", "input_text", "output_text")
    )
    return "\n".join(text for text in map(unless_hidden, texts) if isinstance(text, str)) or None


def brief_in(messages: list[Message]) -> str | None:
    return next((message.text for message in reversed(messages) if message.role == "user"), None)


def opens_fresh(messages: list[Message]) -> bool:
    """Whether there is nothing but the brief. Whatever follows it may be the parent's history."""
    return [message.role for message in messages if message.role != "system"] == ["user"]


def exchange(
    given: list[Message], replies: list[Message], tools: list[dict[str, Any]] | None, *, hands_off: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The facts and the content of one model call. `hands_off` is false where handoffs are real tools."""
    definitions = {
        name: definition
        for tool in tools or ()
        for definition in [mapping(tool.get("function")) or tool]
        if (name := as_name(definition.get("name") or definition.get("type")))
    }
    calls = [call for reply in replies for call in reply.calls]
    handoffs = [
        (tool, target, arguments)
        for tool, arguments in calls
        if hands_off and (target := _target(tool, definitions.get(tool, {})))
    ]
    answers = any(reply.role == "assistant" for reply in replies) and not calls
    facts = {
        "offered": None if tools is None else list(definitions),
        "context": "fresh" if opens_fresh(given) else None,
        "answers": answers or None,
        "handoffs": [[tool, target] for tool, target, _ in handoffs] or None,
        "entered": _entered(given),
    }
    content = {
        "brief": brief_in(given),
        "instructions": text_of([message.text for message in given if message.role == "system"]),
        "answer": text_of([reply.text for reply in replies]) if answers else None,
        "handoffs": [arguments for *_, arguments in handoffs] or None,
    }
    return facts, content


def _target(tool: str, definition: dict[str, Any]) -> str | None:
    """The agent that a tool hands off to. By name alone, `transfer_to_savings(amount)` would be a handoff."""
    if described := _HANDOFF_DESCRIPTION.match(str(definition.get("description"))):
        return slug(described[1])
    is_bare = definition and not lookup(definition, "parameters", "properties")
    return tool.removeprefix(_TRANSFER) if is_bare and tool.startswith(_TRANSFER) else None


def _entered(given: list[Message]) -> str | None:
    for message in reversed(given):
        if message.role == "user":
            break
        for tool, _ in message.calls:
            if tool.startswith(_TRANSFER):
                return tool.removeprefix(_TRANSFER)
    return None
