"""Tolerant readers of attribute values, which a sender may fill with anything."""

import json
import re
from typing import Any

from ledger.events.fields import check_json
from ledger.limits import MAX_ENTRY_INTEGER
from ledger.sources.records import parse_json

# What OpenInference puts in the place of content that it was told to hide.
_HIDDEN = "__REDACTED__"


def unless_hidden(value: Any) -> Any:
    return None if value == _HIDDEN else value


def structured(value: Any) -> Any:
    """An object or a list, whether it came as one or as JSON text. Anything else stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return check_json(parse_json(value))
        except (ValueError, RecursionError):  # Senders cut long values short.
            return value
    return unless_hidden(value)


def objects(value: Any) -> list[dict[str, Any]]:
    members = structured(value)
    if not isinstance(members, list):
        return []
    return [member for member in map(structured, members) if isinstance(member, dict)]


def mapping(value: Any) -> dict[str, Any]:
    members = structured(value)
    return members if isinstance(members, dict) else {}


def as_text(value: Any) -> str | None:
    value = unless_hidden(value)
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value <= MAX_ENTRY_INTEGER else None


def slug(agent: str) -> str:
    """An agent's name as OpenAI Agents writes it in the name of a handoff's tool."""
    return re.sub(r"[^a-z0-9]", "_", agent.lower())
