"""The check of Vibe's agent files, as Vibe 3.0.3 loads them."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from ledger.events import Authority
from ledger.events.authority import Permission
from ledger.sources.checks import CheckedAgent, Checker, Finding
from ledger.sources.findings import (
    ignored_key,
    missing_description,
    not_enforced,
    read_only_claim,
    suggestion_for,
)
from ledger.sources.records import Record, lookup, read_toml
from ledger.sources.vibe.authority import matching, tool_patterns
from ledger.sources.vibe.task import RUNTIME

_SUBAGENT_NOTE = "At most: each call also needs the parent's permission."
_MODE_NOTE = "A mode, not a subagent. The session adds delegation and MCP tools."

_SUBAGENT_TOOLS = ("read_file", "write_file", "edit", "bash", "skill")
_MODE_TOOLS = (*_SUBAGENT_TOOLS, "ask_user_question", "todo", "web_fetch", "web_search")
_WINDOWS_SHELLS = ("powershell", "git_bash")
_WRITERS = ("write_file", "edit", "bash")
_MISTAKEN_TOOLS = {
    "edit_file": "edit",
    "search_replace": "edit",
    "read": "read_file",
    "write": "write_file",
    "shell": "bash",
}
_MISTAKEN_KEYS = {
    "system_prompt": "instructions",
    "prompt": "instructions",
    "model": "active_model",
    "allowed_tools": "enabled_tools",
}
_CHOICES = {
    "agent_type": ("agent", "subagent"),
    "safety": ("safe", "neutral", "destructive", "smart", "yolo"),
}
_TYPES: dict[str, tuple[type[str | list[str] | Record], str]] = {
    "active_model": (str, '"alias"'),
    "enabled_tools": (list, '["read_file"]'),
    "disabled_tools": (list, '["bash"]'),
    "tools": (dict, "[tools.bash], and list tools in `enabled_tools`"),
}
# A file's own keys, then the settings of config.toml that it may override.
_KEYS = """
    agent_type base_disabled description display_name instructions safety

    active_model active_transcribe_model active_tts_model agent_paths allowed_models api_connect_timeout
    api_pool_timeout api_retry_max_elapsed_time api_stream_idle_timeout api_timeout api_write_timeout
    applied_migrations ask_confirmation_on_exit auto_compact_threshold autocopy_to_clipboard
    bypass_tool_permissions catalog_model_aliases catalog_recommended_model compaction_model
    compaction_prompt_id compaction_reasoning_limit_tokens connectors cursor_blink default_agent
    disable_welcome_banner_animation disabled_agents disabled_skills disabled_tools enable_auto_approve
    enable_auto_update enable_background_processes enable_connectors enable_mcp enable_mouse_capture
    enable_notifications enable_otel enable_subagents enable_system_trust_store enable_telemetry
    enable_update_checks enabled_agents enabled_skills enabled_tools
    experimental_enable_document_library_connector experimental_enable_model_catalog
    experimental_enable_pr_discovery experimental_enable_pr_monitoring
    experimental_enable_registry_skills experimental_enable_tab_status experiments
    file_watcher_for_autocomplete include_commit_signature include_project_context installed_agents
    log_level managed_shell_tools_enabled max_concurrent_subagents max_subagents mcp_servers models
    narrator_enabled otel_endpoint otel_redaction output_limit_retries outside_workdir project_context
    providers routed_default_model routed_extra_models routed_model_config session_logging show_greeting
    show_subagent_status_list show_thinking_nodes skill_paths smart_approve_available
    smart_approve_default strict_config system_prompt_id theme title_prompt_id tool_paths tools
    transcribe_models transcribe_providers tts_models tts_providers utility_models vision_model
    voice_mode_enabled worktree_limit
""".split()  # noqa: SIM905
_TOOL_KEYS = """
    permission allowlist denylist denylist_standalone sensitive_patterns outside_workdir shell
    default_timeout max_timeout_seconds max_output_bytes max_inline_bytes max_inline_chars
    max_read_bytes max_write_bytes create_parent_dirs max_content_bytes max_timeout user_agent model
    timeout max_todos
""".split()  # noqa: SIM905


def check(path: Path) -> CheckedAgent:
    settings = read_toml(path)
    subagent = settings.get("agent_type") == "subagent"
    refusals = [*_refusals(path, settings)]
    if subagent:
        refusals += missing_description(settings.get("description"))
    findings = [*refusals, *_keys(settings, subagent), *_tool_tables(settings), *_tools(settings, subagent)]
    if refusals:
        return CheckedAgent(path, RUNTIME, findings, note="Vibe refuses to run it.")
    authority = _authority(settings, subagent)
    findings += _label(path, settings, authority)
    return CheckedAgent(path, RUNTIME, findings, authority, _SUBAGENT_NOTE if subagent else _MODE_NOTE)


def _authority(settings: Record, subagent: bool) -> Authority:
    enabled, disabled = tool_patterns(settings)
    offered = _SUBAGENT_TOOLS if subagent else _MODE_TOOLS
    selected = {tool for pattern in enabled or ["*"] for tool in matching(pattern, offered)}
    selected -= {tool for pattern in disabled for tool in matching(pattern, offered)}
    permissions = {tool: _permission(settings, tool, subagent) for tool in offered if tool in selected}
    return Authority(
        tools=tuple(tool for tool, permission in permissions.items() if permission != "never"),
        permissions={tool: each for tool, each in permissions.items() if each in ("ask", "always")},
        connectors=False if subagent else None,
        basis="inferred",
    )


def _permission(settings: Record, tool: str, subagent: bool) -> Permission | None:
    """A tool's permission. A subagent's `never` is final; a mode's yields to an allowlist or a bypass."""
    permission = lookup(settings, "tools", tool, "permission")
    if not subagent and settings.get("bypass_tool_permissions") is True:
        return "always"
    if not subagent and permission == "never" and lookup(settings, "tools", tool, "allowlist"):
        return None
    return next((known for known in get_args(Permission) if known == permission), None)


def _refusals(path: Path, settings: Record) -> Iterator[Finding]:
    def refused(because: str, remedy: str) -> Finding:
        return Finding("rejected", "high", f"Vibe rejects the file: {because}.", remedy)

    if path.read_bytes().startswith(BOM_UTF8):
        yield refused("it begins with a byte order mark", "Save it as UTF-8 without one.")
    if path.stem.casefold() == "main":
        yield refused("the name `main` is reserved", "Rename the file.")
    for key, choices in _CHOICES.items():
        if key in settings and settings[key] not in choices:
            yield refused(f"`{key}` is {settings[key]!r}", f"Choose from {', '.join(choices)}.")
    for key, (kind, example) in _TYPES.items():
        value = settings.get(key, kind())
        if not isinstance(value, kind) or not all(isinstance(item, str) for item in value):
            yield refused(f"`{key}` has the wrong type", f"Write it like {example}.")


def _keys(settings: Record, subagent: bool) -> Iterator[Finding]:
    for key in settings:
        if key == "auto_approve" or (key == "bypass_tool_permissions" and subagent):
            remedy = "Remove it. Approval follows the session's mode and `[tools.NAME] permission`."
            yield Finding("ignored-key", "medium", f"`{key}` is ignored.", remedy)
        elif key not in _KEYS:
            yield ignored_key(key, suggestion_for(key, _KEYS, _MISTAKEN_KEYS))
    if "agent_type" not in settings:
        message = "Without `agent_type` it is a mode for the user, and cannot be spawned."
        yield Finding("not-a-subagent", "low", message, 'Set `agent_type` to "subagent", or to "agent".')


def _tool_tables(settings: Record) -> Iterator[Finding]:
    """Check the `[tools.NAME]` tables of built-in tools. Any other tool may have settings of its own."""
    for tool in _MODE_TOOLS:
        table = lookup(settings, "tools", tool)
        if table is None:
            continue
        if not isinstance(table, dict):
            yield ignored_key(f"tools.{tool}", f"tools.{tool}.permission")
            continue
        for key in table:
            if key not in _TOOL_KEYS:
                yield ignored_key(f"tools.{tool}.{key}", suggestion_for(key, _TOOL_KEYS, {}))
        if (permission := table.get("permission", "ask")) not in get_args(Permission):
            message = f"The permission {permission!r} for `{tool}` is not one that Vibe enforces."
            yield Finding("invalid-permission", "high", message, 'Write "never", "ask" or "always".')


def _tools(settings: Record, subagent: bool) -> Iterator[Finding]:
    enabled, disabled = tool_patterns(settings)
    tables = settings["tools"] if isinstance(settings.get("tools"), dict) else {}
    for pattern in enabled:
        yield from _grant(pattern, subagent)
    # A table's name must be exact. Forbidding what does not exist matters only if a real tool was meant.
    missed = [pattern for pattern in disabled if not matching(pattern, _MODE_TOOLS + _WINDOWS_SHELLS)]
    for name in missed + [name for name in tables if name not in _MODE_TOOLS + _WINDOWS_SHELLS]:
        if intended := suggestion_for(name, _MODE_TOOLS, _MISTAKEN_TOOLS):
            message = f"There is no tool `{name}`, so this does not limit `{intended}`."
            yield Finding("unknown-tool", "high", message, f"Write `{intended}`.")


def _grant(pattern: str, subagent: bool) -> Iterator[Finding]:
    if matching(pattern, (_SUBAGENT_TOOLS if subagent else _MODE_TOOLS) + _WINDOWS_SHELLS):
        return
    unknown = f"There is no tool `{pattern}`."
    if withheld := matching(pattern, _MODE_TOOLS):
        if "ask_user_question" in withheld:
            remedy = "Remove it, and have the subagent return its open questions."
            yield Finding("subagent-cannot-ask", "medium", "A subagent cannot ask the user.", remedy)
        else:
            yield Finding("unavailable-tool", "medium", f"No subagent gets `{pattern}`.", "Remove it.")
    elif intended := suggestion_for(pattern, _MODE_TOOLS, _MISTAKEN_TOOLS):
        yield Finding("unknown-tool", "medium", unknown, f"Write `{intended}`.")
    elif pattern in ("grep", "glob", "list_dir"):
        remedy = "Remove it. Only `bash` lists and searches, and it can also write."
        yield Finding("unknown-tool", "medium", unknown, remedy)
    elif subagent:  # In a mode, the name may be that of an MCP tool.
        message = f"`{pattern}` matches no tool of a subagent, which gets no MCP or custom tools."
        yield Finding("unknown-tool", "medium", message, f"Choose from {', '.join(_SUBAGENT_TOOLS)}.")


def _label(path: Path, settings: Record, authority: Authority) -> Iterator[Finding]:
    claim = read_only_claim(path.stem, settings.get("description"))
    if settings.get("safety") == "safe":
        claim = 'It is labelled "safe"'
    if claim and (writers := [tool for tool in authority.tools or () if tool in _WRITERS]):
        why = f"it can change files with {', '.join(writers)}"
        yield not_enforced(claim, why, 'Set `enabled_tools = ["read_file"]`, or drop the claim.')


CHECKER = Checker(
    RUNTIME,
    folders=(".vibe/agents",),
    suffix=".toml",
    check=check,
    distinctive_keys=(
        *("agent_type", "safety", "display_name", "active_model", "system_prompt_id"),
        *("enabled_tools", "disabled_tools", "system_prompt", "auto_approve"),
    ),
)
