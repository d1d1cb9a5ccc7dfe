"""Claude Code's tools: what they do, and how a call ended."""

from ledger.events import Effect, Outcome, ToolCalled, ToolReturned
from ledger.events.fields import Decider
from ledger.sources.claude_code.messages import INTERRUPTED, text_of
from ledger.sources.claude_code.task import Place, Task
from ledger.sources.records import Record, as_name, lookup

SPAWNING = ("Agent", "Task")
MESSAGING = "SendMessage"

_TOOLS_BY_EFFECT: dict[Effect, tuple[str, ...]] = {
    "read": (
        *("Read", "Grep", "Glob", "LS", "LSP", "NotebookRead", "BashOutput", "TaskOutput"),
        *("ListMcpResourcesTool", "ReadMcpResourceTool"),
        # These touch nothing outside the session.
        *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "ToolSearch", "Skill"),
        *("ListAgents", "CronList", "EnterPlanMode", "ReportFindings"),
    ),
    "write": ("Write", "Edit", "MultiEdit", "NotebookEdit", "EnterWorktree", "ExitWorktree"),
    "execute": ("Bash", "PowerShell", "Monitor", "KillShell", "TaskStop"),
    "network": ("WebFetch", "WebSearch"),
    "ask_user": ("AskUserQuestion", "ExitPlanMode"),
    "delegate": (*SPAWNING, MESSAGING, "Workflow"),
}
_EFFECTS = {tool: effect for effect, tools in _TOOLS_BY_EFFECT.items() for tool in tools}
_TARGET_ARGUMENTS = ("file_path", "notebook_path", "path", "url")
_DECIDERS: dict[str, Decider] = {"config": "policy", "hook": "hook", "user": "human"}
# Before the fields that say so, only its wording told a refusal from a failure.
_REFUSALS: dict[str, Decider] = {
    "<tool_use_error>Error: No such tool available": "policy",
    "Claude requested permissions to": "policy",
    "The user doesn't want to proceed": "human",
}


def called(task: Task, place: Place, block: Record) -> ToolCalled:
    tool, arguments = as_name(block["name"]) or "unknown", block.get("input")
    targets = (lookup(arguments, key) for key in _TARGET_ARGUMENTS)
    return ToolCalled(
        **task.header("tool.called", block["id"], place, block["name"], arguments),
        tool=tool,
        effect=_EFFECTS.get(tool, "unknown"),
        connector=tool.startswith("mcp__") or tool.endswith(("McpResourceTool", "McpResourcesTool")),
        arguments=arguments,
        targets=tuple(target for target in targets if isinstance(target, str)) or None,
    )


def returned(task: Task, place: Place, block: Record, record: Record) -> ToolReturned:
    call, content, failed = block["tool_use_id"], block.get("content"), bool(block.get("is_error"))
    error = text_of(content or ()) if failed else None
    outcome, decided_by = _outcome(record, error)
    marks = [record.get(field) for field in ("permissionDecision", "toolDenialKind", "toolCallEnded")]
    return ToolReturned(
        **task.header("tool.returned", call, place, content, failed, marks),
        call=task.event("tool.called", call),
        outcome=outcome,
        decided_by=decided_by,
        output=None if failed else content,
        error=error,
    )


def _outcome(record: Record, error: str | None) -> tuple[Outcome, Decider | None]:
    # The user's decisions have a suffix, as in "user_temporary".
    decider = _DECIDERS.get(str(lookup(record, "permissionDecision", "source")).partition("_")[0])
    if error is None:
        # A message that could not be sent is not flagged as an error.
        return "error" if lookup(record, "toolUseResult", "success") is False else "ok", decider
    if record.get("toolCallEnded") == "stopped_during_run" or error.startswith(INTERRUPTED):
        return "interrupted", None
    if record.get("toolCallEnded") == "target_unavailable":
        return "denied", "policy"
    if record.get("toolDenialKind") == "user-rejected":
        return "denied", "human"
    if record.get("toolDenialKind") or lookup(record, "permissionDecision", "decision") == "reject":
        return "denied", decider
    refuser = next((who for opening, who in _REFUSALS.items() if error.startswith(opening)), None)
    return ("denied", refuser) if refuser else ("error", decider)
