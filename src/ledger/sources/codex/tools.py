"""Parses Codex's tool calls: their names, their targets and their outcomes."""

import ntpath
import posixpath
import re
from typing import Any, NamedTuple

from ledger.entry_fields import Decider
from ledger.events import Outcome
from ledger.paths import is_windows
from ledger.sources.codex.messages import decoded, text_of
from ledger.sources.codex.thread import RUNTIME
from ledger.sources.records import Record, lookup
from ledger.sources.runtimes import runtimes

SCRIPT = "exec"
_RUNTIME = runtimes()[RUNTIME]
_AGENT_TOOLS = {*_RUNTIME.tools["delegate"], "wait_agent", "list_agents"}


class Ending(NamedTuple):
    """The outcome of a call, and who decided it."""

    outcome: Outcome
    decided_by: Decider | None = None


_BY_STATUS = {"completed": Ending("ok"), "failed": Ending("error"), "declined": Ending("denied")}
# Outputs have no error flag. Only their beginning is Codex's own: a command can print anything.
_PREAMBLE = re.compile(r"(Chunk ID: .*\n)?(Wall time: .*\n)?")
_REJECTED = r'\w+ failed[^\n]*?: CreateProcess \{ message: "Rejected\(\\*"'
_BY_BEGINNING = {
    r"(Tool call|Command) blocked by PreToolUse hook": Ending("denied", "hook"),
    r"(exec command |patch )?rejected by user|user rejected MCP tool call": Ending("denied", "human"),
    rf"{_REJECTED}rejected by user": Ending("denied", "human"),
    rf"approval policy is |patch rejected: |This action was rejected|{_REJECTED}(?!Failed to)\w": Ending(
        "denied", "policy"
    ),
    r"aborted( by user|$)|Script terminated": Ending("interrupted"),
    r"(Process exited with code|Exit code:) 0\n|(Script|Sleep) completed|Plan updated": Ending("ok"),
    r"(Process exited with code|Exit code:) -?\d|Script failed": Ending("error"),
    r"unsupported (custom tool )?call|failed to parse ": Ending("error"),
    r"(apply_patch verification|exec_command|write_stdin) failed": Ending("error"),
}
_STILL_RUNNING = re.compile(r"Script running with cell ID (\S+)")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def full_name(tool: str, namespace: str) -> str:
    return f"{namespace.removesuffix('__')}__{tool}" if _RUNTIME.is_connector(namespace) else tool


def is_agent_tool(tool: str, arguments: Any) -> bool:
    """Whether a call concerns other agents.

    `wait` was the name of `wait_agent`, and now waits for scripts.
    """
    return tool in _AGENT_TOOLS or (tool == "wait" and lookup(arguments, "ids") is not None)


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
    return tuple(_absolute(path.strip(), folder or "") for path in paths)


def _absolute(path: str, folder: str) -> str:
    system = ntpath if is_windows(path) or is_windows(folder) else posixpath
    return str(system.normpath(system.join(folder, path)))


def running_cell(tool: str, output: Any) -> str | None:
    """The id under which the model can `wait` for a script that has not ended yet."""
    running = tool == SCRIPT and _STILL_RUNNING.match(text_of(output))
    return running[1] if running else None


def ended_cell(tool: str, arguments: Any, output: Any) -> str | None:
    """The script whose end a `wait` reports. The wait itself may have been aborted instead."""
    ended = tool == "wait" and re.match(r"Script (completed|failed|terminated)", text_of(output))
    return str(lookup(arguments, "cell_id")) if ended else None


def ending_in_item(item: Record) -> Ending | None:
    """The outcome in the status of an item, or of the event that older versions log in its place."""
    match item.get("result"):
        case {"Err": _} | {"Ok": {"isError": True}} | {"isError": True}:
            return Ending("error")
        case {"Ok": _}:
            return Ending("ok")
    return _BY_STATUS.get(item.get("status", ""))


def ending_in_output(tool: str, output: Any) -> Ending | None:
    """The outcome in a call's output. None if it does not say, as when the command is still running."""
    text = text_of(output)
    if tool in (SCRIPT, "wait") and text.startswith("Script failed"):
        # A refused inner call leaves no item, only the error that ended the script.
        cause = _ending_in_text(text.rpartition("Script error:\n")[2])
        return cause if cause and cause.outcome == "denied" else Ending("error")
    if ending := _ending_in_text(text):
        return ending
    result = decoded(text)
    if tool in _RUNTIME.effects and (isinstance(result, dict) or not text):
        return Ending("error" if lookup(result, "metadata", "exit_code") else "ok")
    # The agent tools return JSON on success, and plain text on failure.
    return Ending("error") if tool in _AGENT_TOOLS else None


def _ending_in_text(text: str) -> Ending | None:
    text = _PREAMBLE.sub("", text, count=1)
    return next((ending for pattern, ending in _BY_BEGINNING.items() if re.match(pattern, text)), None)
