"""Vibe's tools: what the model calls them, and what they do."""

from typing import Any, TypedDict

from ledger.events import Effect
from ledger.sources.records import as_name

PROGRAM = "run_typescript"
UNNAMED = "unknown"

_MODEL_NAMES = {
    "file_system.read_file": "read_file",
    "file_system.write_file": "write_file",
    "file_system.edit": "edit",
    "file_system.bash": "bash",
    "self.wait": "wait",
    "skill.read": "skill",
    "ui.ask_user_question": "ask_user_question",
    "vibe.cron": "cron",
    "vibe.todo": "todo",
    "vibe.unified_harness_scratchpad": "unified_harness_scratchpad",
}
_TOOLS_BY_EFFECT: dict[Effect, tuple[str, ...]] = {
    "read": (
        *("read_file", "grep", "skill", "process.list", "process.output"),
        # These touch nothing outside the session. A program's calls carry their own effects.
        *(PROGRAM, "wait", "self.sleep", "todo", "search_tool_functions"),
        *("agents.list", "agents.list_configs"),
    ),
    "write": ("write_file", "edit", "search_replace"),
    "execute": ("bash", "powershell", "git_bash", "process.start", "process.write", "process.stop"),
    "network": ("web_fetch", "web_search"),
    "ask_user": ("ask_user_question",),
    "delegate": ("task", "agents.spawn", "agents.send_message", "agents.interrupt"),
}
EFFECTS = {tool: effect for effect, tools in _TOOLS_BY_EFFECT.items() for tool in tools}
_CONNECTOR_PREFIXES = ("mcp_", "connector_")
_TARGET_ARGUMENTS = ("path", "file_path", "url")


class CallFields(TypedDict):
    tool: str
    effect: Effect
    connector: bool | None
    arguments: Any
    targets: tuple[str, ...] | None


def model_name(tool: str) -> str:
    """The store qualifies some names that the model and the agent files do not."""
    return _MODEL_NAMES.get(tool, tool)


def is_connector(tool: str) -> bool | None:
    """A plugin may call its tools anything, so an unfamiliar name decides nothing."""
    if tool in EFFECTS or tool in _MODEL_NAMES.values():
        return False
    return True if tool.startswith(_CONNECTOR_PREFIXES) else None


def describe_call(name: object, arguments: Any) -> CallFields:
    tool = model_name(as_name(name) or UNNAMED)
    given = arguments if isinstance(arguments, dict) else {}
    targets = tuple(given[key] for key in _TARGET_ARGUMENTS if isinstance(given.get(key), str))
    return CallFields(
        tool=tool,
        effect=EFFECTS.get(tool, "unknown"),
        connector=is_connector(tool),
        arguments=arguments,
        targets=targets or None,
    )
