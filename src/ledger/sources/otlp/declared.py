"""Reads the `ledger.*` attributes, by which an application adds facts that its framework's spans lack."""

import re
from collections.abc import Callable
from typing import Any, get_args

from ledger.events import Effect
from ledger.events.fields import ID_PATTERN
from ledger.limits import MAX_NAME_LENGTH
from ledger.sources.otlp.step import Step
from ledger.sources.otlp.values import as_text, structured
from ledger.sources.records import as_name
from ledger.span_attributes import (
    RECORDER_AGENT,
    RECORDER_CALL,
    RECORDER_REVISION,
    RECORDER_TASK,
)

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


def add_declarations(step: Step, resource: dict[str, Any], attributes: dict[str, Any]) -> None:
    """Add a span's project and its `ledger.*` attributes to its step.

    An invalid value is skipped, and named in the record.
    """
    if project := as_text(attributes.get("ledger.project") or resource.get("ledger.project")):
        step.content["project"] = project
    elif (service := as_text(resource.get("service.name"))) and not service.startswith("unknown_service"):
        step.content["project"] = service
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


def add_recorder_link(step: Step, attributes: dict[str, Any]) -> None:
    """Note which of the recorder's tasks the span belongs to, and whether the recorder has its call."""
    if RECORDER_TASK not in attributes:
        return
    task, revision = _id(attributes[RECORDER_TASK]), _id(attributes.get(RECORDER_REVISION))
    if not (task and revision):
        step.facts.setdefault("invalid", []).append(RECORDER_TASK)
        return
    outline = step.outline
    outline.recorded_task, outline.recorded_revision = task, revision
    if outline.role == "agent":
        recorded = str(attributes.get(RECORDER_AGENT))
        outline.is_recorded = not outline.name or _letters(outline.name) == _letters(recorded)
    elif outline.role == "tool":
        outline.recorded_call = _id(attributes.get(f"{RECORDER_CALL}{step.facts.get('tool')}"))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _id(value: Any) -> str | None:
    is_id = isinstance(value, str) and len(value) <= MAX_NAME_LENGTH and re.fullmatch(ID_PATTERN, value)
    return value if is_id else None
