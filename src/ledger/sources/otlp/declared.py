"""Reads the `ledger.*` attributes, by which an application adds facts that its framework's spans lack."""

from collections.abc import Callable
from typing import Any, get_args

from ledger.events import Effect
from ledger.sources.otlp.step import Step
from ledger.sources.otlp.values import structured
from ledger.sources.records import as_name

Check = Callable[[Any], Any]
"""Returns the value as it is to be stored, or None if it is not allowed."""


def _text(value: Any) -> str | None:
    return str(value) if isinstance(value, str | int) else None


def _one_of(*words: str) -> Check:
    return lambda value: value if value in words else None


def _list_of(check: Check) -> Check:
    def checked(value: Any) -> list[Any] | None:
        members = structured(value)
        members = list(map(check, members if isinstance(members, list) else [members]))
        return None if None in members else members

    return checked


_EFFECT = _one_of(*get_args(Effect))
_OF_AGENTS: dict[str, Check] = {
    "context.choice": _one_of("fresh", "inherited", "unknown"),
    "authority.tools": _list_of(as_name),
    "authority.effects": _list_of(_EFFECT),
    "authority.read_paths": _list_of(_text),
    "authority.write_paths": _list_of(_text),
    "revision.label": _text,
    "purpose": _text,
    "acceptance": _text,
}
_OF_TOOLS: dict[str, Check] = {"effect": _EFFECT, "targets": _list_of(_text)}
_STRUCTURE = ("context.choice", "effect")


def add_declarations(step: Step, attributes: dict[str, Any]) -> None:
    """Add a span's `ledger.*` attributes to its step.

    An invalid value is skipped, and named in the record.
    """
    if "ledger." not in " ".join(attributes):
        return
    for name, check in {"agent": _OF_AGENTS, "tool": _OF_TOOLS}.get(step.outline.role, {}).items():
        if (given := attributes.get(f"ledger.{name}")) is None:
            continue
        if (value := check(given)) is None:
            step.facts.setdefault("invalid", []).append(f"ledger.{name}")
        elif name.startswith("authority."):
            step.content.setdefault("authority", {})[name.removeprefix("authority.")] = value
        else:
            (step.facts if name in _STRUCTURE else step.content)[name] = value
