"""Tolerant readers of attribute values, which a sender may fill with anything."""

import json
import re
from typing import Any

from ledger.events.fields import check_json
from ledger.limits import MAX_ENTRY_INTEGER
from ledger.sources.records import as_name, parse_json

# What OpenInference, Strands, Claude Code and ADK put in the place of content that they were told to hide.
_HIDDEN = ("__REDACTED__", "[REDACTED]", "<REDACTED>", "<elided>")


def unless_hidden(value: Any) -> Any:
    return None if value in _HIDDEN else value


def structured(value: Any) -> Any:
    """An object or a list, whether it came as one or as JSON text. Anything else stays as it is."""
    is_json = isinstance(value, str) and value.lstrip().startswith(("{", "["))
    return decoded(value) if is_json else unless_hidden(value)


def decoded(value: Any) -> Any:
    """The value in an attribute that always holds JSON text, also for a plain string."""
    try:
        return check_json(parse_json(value)) if isinstance(value, str) else value
    except (ValueError, RecursionError):  # Senders cut long values short.
        return unless_hidden(value)


def members(value: Any) -> list[Any]:
    listed = structured(value)
    return listed if isinstance(listed, list) else []


def objects(value: Any) -> list[dict[str, Any]]:
    return [member for member in map(structured, members(value)) if isinstance(member, dict)]


def mapping(value: Any) -> dict[str, Any]:
    fields = structured(value)
    return fields if isinstance(fields, dict) else {}


def numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The members of a list that was flattened to `prefix.N.key`."""
    found: dict[int, dict[str, Any]] = {}
    for name, value in attributes.items():
        if name.startswith(f"{prefix}."):
            number, _, key = name[len(prefix) + 1 :].partition(".")
            if number.isdecimal() and len(number) < 10:
                found.setdefault(int(number), {})[key] = value
    return [found[number] for number in sorted(found)]


def first(fields: dict[str, Any], *names: str) -> Any:
    """The value of the first of these fields that has one."""
    return next((value for name in names if (value := fields.get(name)) is not None), None)


def call_arguments(value: Any) -> Any:
    """The arguments of a Python call, from a record of its `args` and `kwargs`."""
    call = mapping(value)
    if not {"args", "kwargs"} <= call.keys():
        return structured(value)
    positional, named = members(call["args"]), mapping(call["kwargs"])
    if positional and named:
        return {"args": positional, **named}
    return positional[0] if len(positional) == 1 else positional or named


def as_text(value: Any) -> str | None:
    value = unless_hidden(value)
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_label(value: Any) -> str | None:
    """A name or an id, which may have come as a number."""
    return as_name(as_text(value))


def as_count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value <= MAX_ENTRY_INTEGER else None


def slug(agent: str) -> str:
    """An agent's name as OpenAI Agents writes it in the name of a handoff's tool."""
    return re.sub(r"[^a-z0-9]", "_", agent.lower())
