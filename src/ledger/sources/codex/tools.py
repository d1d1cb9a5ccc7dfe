"""What Codex's tools do, and how their outputs say that a call ended."""

import posixpath
import re
from typing import Any, NamedTuple

from ledger.events import Effect, Outcome
from ledger.events.fields import Decider
from ledger.sources.codex.messages import decoded, text_of
from ledger.sources.records import Record, lookup

SCRIPT = "exec"
_DELEGATING = ("spawn_agent", "send_message", "followup_task", "send_input")
_STEERING = ("interrupt_agent", "close_agent", "resume_agent")
AGENT_TOOLS = {*_DELEGATING, *_STEERING, "wait_agent", "list_agents"}

_TOOLS: dict[Effect, tuple[str, ...]] = {
    "read": (
        *(SCRIPT, "wait", "sleep", "wait_agent", "list_agents", "list_agent_models", "tool_search"),
        *("update_plan", "get_goal", "create_goal", "update_goal", "send_message_to_user_async"),
        *("clock.sleep", "view_image", "read_file", "list_dir", "grep_files"),
    ),
    "write": ("apply_patch",),
    "execute": ("exec_command", "write_stdin", "shell", "shell_command", "local_shell", "js_repl"),
    "network": ("web_search", "image_generation"),
    "ask_user": ("request_user_input", "request_user_input_async", "request_permissions"),
    "delegate": (*_DELEGATING, *_STEERING),
}
EFFECTS = {tool: effect for effect, tools in _TOOLS.items() for tool in tools}


class Ending(NamedTuple):
    outcome: Outcome
    decided_by: Decider | None = None


_BY_STATUS = {"completed": Ending("ok"), "failed": Ending("error"), "declined": Ending("denied")}
# Outputs have no error flag. Only their beginning is Codex's own: a command can print anything.
_PREAMBLE = re.compile(r"(Chunk ID: .*\n)?(Wall time: .*\n)?")
_BY_BEGINNING = {
    r"(Tool call|Command) blocked by PreToolUse hook": Ending("denied", "hook"),
    r"(exec command |patch )?rejected by user|user rejected MCP tool call": Ending("denied", "human"),
    r"approval policy is |patch rejected: ": Ending("denied", "policy"),
    r"aborted( by user|$)|Script terminated": Ending("interrupted"),
    r"(Process exited with code|Exit code:) 0\n|(Script|Sleep) completed|Plan updated": Ending("ok"),
    r"(Process exited with code|Exit code:) -?\d|Script failed": Ending("error"),
    r"unsupported (custom tool )?call|failed to parse ": Ending("error"),
    r"(apply_patch verification|exec_command|write_stdin) failed": Ending("error"),
}
_STILL_RUNNING = re.compile(r"Script running with cell ID (\S+)")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def is_connector(tool: str) -> bool:
    return tool.startswith("mcp__") or "_mcp_resource" in tool


def targets_of(tool: str, arguments: Any, folder: str | None) -> tuple[str, ...] | None:
    match tool, arguments:
        case "apply_patch", {"changes": paths}:
            pass
        case "apply_patch", str(patch) | {"input": str(patch)}:
            paths = _PATCHED_FILE.findall(patch)
        case "view_image" | "read_file", {"path": str(path)} | {"file_path": str(path)}:
            paths = [path]
        case "web_search", {"url": str(url)}:
            return (url,)
        case _:
            return None
    return tuple(posixpath.normpath(posixpath.join(folder or "", path.strip())) for path in paths)


def running_cell(tool: str, output: Any) -> str | None:
    """The id under which the model can `wait` for a script that has not ended yet."""
    running = tool == SCRIPT and _STILL_RUNNING.match(text_of(output))
    return running[1] if running else None


def ended_cell(tool: str, arguments: Any, output: Any) -> str | None:
    """The script whose end a `wait` reports. The wait itself may have been aborted instead."""
    ended = tool == "wait" and re.match(r"Script (completed|failed|terminated)", text_of(output))
    return str(lookup(arguments, "cell_id")) if ended else None


def ending_in_item(item: Record) -> Ending | None:
    """From the status of an item, or of the event that older versions log in its place."""
    match item.get("result"):
        case {"Err": _} | {"Ok": {"isError": True}} | {"isError": True}:
            return Ending("error")
        case {"Ok": _}:
            return Ending("ok")
    return _BY_STATUS.get(item.get("status", ""))


def ending_in_output(tool: str, output: Any) -> Ending | None:
    """None if the output does not say, as when the command is still running."""
    text = text_of(output)
    if tool in (SCRIPT, "wait") and text.startswith("Script failed"):
        # A refused inner call leaves no item, only the error that ended the script.
        cause = _ending_in_text(text.rpartition("Script error:\n")[2])
        return cause if cause and cause.outcome == "denied" else Ending("error")
    if ending := _ending_in_text(text):
        return ending
    result = decoded(text)
    if tool in EFFECTS and (isinstance(result, dict) or not text):
        return Ending("error" if lookup(result, "metadata", "exit_code") else "ok")
    # The agent tools answer in JSON, and complain in prose.
    return Ending("error") if tool in AGENT_TOOLS else None


def _ending_in_text(text: str) -> Ending | None:
    text = _PREAMBLE.sub("", text, count=1)
    return next((ending for pattern, ending in _BY_BEGINNING.items() if re.match(pattern, text)), None)
