"""Finds in a hook's payload which children's answers are reaching the session.

A background answer passes through UserPromptSubmit, as if the human had typed it. Any other is a
tool's result.
"""

from pathlib import Path

from ledger.sources.claude_code import layout
from ledger.sources.claude_code.messages import Instruction, Mail, Notice, read_messages
from ledger.sources.json_lines import records
from ledger.sources.records import Record, lookup


def arriving(payload: Record, log: Path) -> tuple[set[str], str | None]:
    """The runtime's ids of the children, and what the human has said that the model has not had yet."""
    if "prompt" in payload:
        return _in_prompt(payload["prompt"], log), None
    response = payload.get("tool_response")
    if lookup(response, "task", "task_type") == "local_agent":
        is_done = lookup(response, "task", "status") == "completed"
        return {lookup(response, "task", "task_id")} if is_done else set(), _waiting_words(log)
    is_done = lookup(response, "status") in ("completed", "forked") and not lookup(response, "background")
    # While a child works in the foreground, the human can only queue a message.
    said = _waiting_words(log) if is_done else None
    return {lookup(response, "agentId")} if said else set(), said


def _in_prompt(prompt: str, log: Path) -> set[str]:
    messages = read_messages({}, prompt, in_child=False)
    named = {
        each.task if isinstance(each, Notice) else each.sender
        for each in messages
        if isinstance(each, Notice | Mail)
    }
    # Background commands send notices too. A workflow's has another id than its run.
    children = set(map(layout.agent_id, layout.Sessions().of(log).children)) & named
    results = (record.get("toolUseResult") for _, record in records(log)) if named - children else ()
    runs = (lookup(each, "runId") for each in results if lookup(each, "taskId") in named)
    return {*children, *filter(None, runs)}


def _waiting_words(log: Path) -> str | None:
    waiting: list[str] = []
    for _, record in records(log):
        if record.get("operation") == "enqueue":
            said = read_messages({}, record.get("content") or "", in_child=False)
            waiting += [each.text for each in said if isinstance(each, Instruction) and each.text]
        elif record.get("operation") in ("remove", "dequeue", "popAll"):
            waiting.clear()
    return "\n".join(waiting) or None
