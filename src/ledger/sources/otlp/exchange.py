"""One call of a model, and the step that it gives in any dialect."""

import re
from dataclasses import dataclass, field
from typing import Any

from ledger.sources.otlp import messages
from ledger.sources.otlp.messages import Message
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_count, mapping, slug
from ledger.sources.records import as_name, lookup

_TRANSFER = "transfer_to_"
_HANDOFF_DESCRIPTION = re.compile(r"Handoff to the (.{1,256}?) agent to handle the request")
_FINAL_REASONS = ("stop", "end_turn", "stop_sequence")


@dataclass
class Exchange:
    """What a model was given and what it replied, as far as a span says. Values are still unchecked."""

    given: list[Message] = field(default_factory=list)
    replies: list[Message] = field(default_factory=list)
    tools: list[dict[str, Any]] = field(default_factory=list)
    instructions: str | None = None
    finish_reason: Any = None
    model: Any = None
    input_tokens: Any = None
    output_tokens: Any = None
    cached_tokens: Any = None
    cache_write_tokens: Any = None
    hands_off: bool = True
    """False where a handoff is a tool call like any other, with a span of its own."""
    handoff_prefix: str | None = None
    """How the name of a handoff's tool begins, where neither a span nor a definition shows it."""

    def as_step(self, outline: Outline) -> Step:
        definitions = definitions_in(self.tools)
        calls = [call for reply in self.replies for call in reply.calls]
        handoffs = [
            (tool, target, arguments)
            for tool, arguments in calls
            if (target := self._handed_to(tool, arguments, definitions.get(tool, {})))
        ]
        said = [reply.text for reply in self.replies if reply.role == "assistant"]
        answer = None if calls else messages.text_of(said)
        # Gemini also says "stop" after a tool call, so without the reply this only shows a possible answer.
        ends = str(self.finish_reason).lower() in _FINAL_REASONS if self.finish_reason else bool(said)
        system = [message.text for message in self.given if message.role == "system"]
        outline.role = "model"
        outline.handoffs = [target for _, target, _ in handoffs]
        outline.entered = _entered(self.given)
        facts = {
            "model": None if self.model == "unknown" else as_name(self.model),
            "offered": list(definitions) or None,
            "context": messages.context_in(self.given),
            "answers": (answer is not None or (ends and not calls)) or None,
            "calls_tools": bool(calls) or None,
            "handoffs": [[tool, target] for tool, target, _ in handoffs] or None,
            "input_tokens": as_count(self.input_tokens),
            "output_tokens": as_count(self.output_tokens),
            "cached_tokens": as_count(self.cached_tokens),
            "cache_write_tokens": as_count(self.cache_write_tokens),
        }
        content = {
            "brief": messages.brief_in(self.given),
            "instructions": self.instructions or messages.text_of(system),
            "answer": answer,
            "handoffs": [arguments for *_, arguments in handoffs] or None,
        }
        return Step(outline, facts, content)

    def _handed_to(self, tool: str, arguments: Any, definition: dict[str, Any]) -> str | None:
        if self.handoff_prefix and tool.startswith(self.handoff_prefix) and not arguments:
            return slug(tool.removeprefix(self.handoff_prefix))
        return _target(tool, definition) if self.hands_off else None


def definitions_in(tools: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The definitions of offered tools, by name."""
    definitions = (mapping(tool.get("function")) or tool for tool in tools)
    return {name: each for each in definitions if (name := as_name(each.get("name") or each.get("type")))}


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
