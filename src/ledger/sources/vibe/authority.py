"""Converts Vibe's agent settings and policy ceilings to authorities."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import get_args

from ledger.events import Authority, Basis
from ledger.events.authority import Permission
from ledger.sources.records import Record, as_name
from ledger.sources.vibe.tools import FACTS, model_name

# Vibe lets the name of any shell decide about background processes too.
_SHELLS = ("bash", "powershell", "git_bash")
_PROCESS_TOOLS = "process.*"


def declared_authority(settings: Record) -> Authority:
    """What an agent's settings allow. As in Vibe, an empty `enabled_tools` restricts nothing."""
    enabled, disabled = tool_patterns(settings)
    per_tool = settings.get("tools")
    permissions = {
        tool: table["permission"]
        for tool, table in (per_tool.items() if isinstance(per_tool, dict) else ())
        if isinstance(table, dict) and table.get("permission") in get_args(Permission)
    }
    return Authority(
        tools=_tools(enabled) if enabled else None,
        denied_tools=_tools(disabled) or None,
        permissions=permissions or None,
        label=as_name(settings.get("safety")),
    )


def ceiling_authority(ceiling: Record, basis: Basis) -> Authority:
    """The most that a parent's children can be given."""
    permissions = {model_name(tool): grant["permission"] for tool, grant in ceiling["tool_grants"].items()}
    provided = [
        model_name(f"{group}.{tool}")
        for group, grant in (ceiling.get("mcp_grants") or {}).items()
        for tool in grant["allowed_tool_names"]
    ]
    granted = [tool for tool, permission in permissions.items() if permission != "never"]
    return Authority(
        tools=tuple(sorted(granted + provided)),
        permissions=permissions,
        # Connectors are only a digest in the ceiling, so their absence here proves nothing.
        connectors=any(map(FACTS.is_connector, provided)) or None,
        read_paths=ceiling.get("read_roots"),
        write_paths=ceiling.get("write_roots"),
        basis=basis,
    )


def tool_patterns(settings: Record) -> tuple[list[str], list[str]]:
    """The enabled and the disabled patterns. Vibe still honours `base_disabled`, an older key."""
    disabled = _patterns(settings.get("disabled_tools")) + _patterns(settings.get("base_disabled"))
    return _patterns(settings.get("enabled_tools")), disabled


def matching(pattern: str, tools: Iterable[str]) -> list[str]:
    """The tools that a glob, or an expression after `re:`, selects. Case does not count."""
    if not pattern.startswith("re:"):
        return [tool for tool in tools if fnmatchcase(tool, pattern.lower())]
    try:
        return list(filter(re.compile(pattern.removeprefix("re:"), re.IGNORECASE).fullmatch, tools))
    except re.error:
        return []  # In Vibe, too, a broken expression matches nothing.


def _patterns(value: object) -> list[str]:
    return (
        [pattern.strip() for pattern in value if isinstance(pattern, str)] if isinstance(value, list) else []
    )


def _tools(patterns: list[str]) -> tuple[str, ...]:
    tools = [tool for pattern in patterns for tool in _expand(pattern)]
    if any(fnmatchcase(shell, tool) for shell in _SHELLS for tool in tools) and "*" not in tools:
        tools.append(_PROCESS_TOOLS)
    return tuple(dict.fromkeys(tools))


def _expand(pattern: str) -> list[str]:
    """A pattern as an authority can hold it.

    One with more than `*` expands to the matching built-in tools.
    """
    if pattern.startswith("re:") or "?" in pattern or "[" in pattern:
        return matching(pattern, FACTS.effects)
    return [pattern.lower()] if pattern else []
