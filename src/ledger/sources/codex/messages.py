"""Decodes Codex's message formats: content parts, v2's messages between agents, and JSON inside strings."""

import re
from dataclasses import dataclass
from typing import Any, Self

from ledger.sources.records import Record, parse_json

_ENVELOPE = re.compile(r"Message Type: (\w+)\n.*?Payload:\n?(.*)", re.DOTALL)
_CIPHERTEXT = re.compile(r"gAAAAA[\w=-]+")


@dataclass(frozen=True)
class Mail:
    """An `agent_message`: a message from one agent to another, in v2."""

    type: str
    author: str
    text: str
    opaque: bool

    @classmethod
    def of(cls, message: Record) -> Self:
        envelope = _ENVELOPE.match(text_of(message["content"]))
        if not envelope:
            raise ValueError("an agent's message without a type or payload")
        # The part is called encrypted whatever it holds: other providers leave plain text in it.
        sealed = "".join(part.get("encrypted_content", "") for part in message["content"])
        return cls(envelope[1], message["author"], envelope[2] + sealed, is_ciphertext(sealed))


def is_ciphertext(text: str) -> bool:
    return bool(_CIPHERTEXT.fullmatch(text))


def text_of(content: str | list[Record] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if "text" in part)


def decoded(value: Any) -> Any:
    """The JSON object that a string encodes. Any other value is returned unchanged."""
    try:
        return parse_json(value) if isinstance(value, str) and value.lstrip().startswith("{") else value
    except (ValueError, RecursionError):
        return value
