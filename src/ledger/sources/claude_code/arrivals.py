"""Finds in a hook's payload which children's answers are reaching an agent.

A background answer passes through UserPromptSubmit, as if the human had typed it. Any other is a tool's
result.
"""

from pathlib import Path

from ledger import ids
from ledger.sources.claude_code import layout
from ledger.sources.claude_code.messages import Instruction, Mail, Notice, read_messages, text_of
from ledger.sources.hooks import Arrival, UnlinkedChild
from ledger.sources.json_lines import records
from ledger.sources.records import Record, as_name, lookup


def arrival_in(payload: Record, log: Path) -> Arrival | None:
    """The arrival that a payload shows. `log` is the session's, even if the hook fired in a child."""
    child = payload.get("agent_id")
    recipient = layout.task_of(payload["session_id"], child)
    if "prompt" in payload:
        senders = _in_prompt(payload["prompt"], log)
        return Arrival(recipient, frozenset(senders)) if senders else None
    response = payload.get("tool_response")
    fetched = _fetched(response)
    if not (sender := fetched or _waited_for(response)):
        return None
    # The session's model gets what is queued together with the tool's result. A child's never does.
    said = () if child else _queued_messages(log)
    if lookup(response, "status") == "forked":
        call = ids.event_id(recipient, "tool.called", payload["tool_use_id"])
        task, name = layout.task_of(payload["session_id"], sender), as_name(lookup(response, "commandName"))
        return Arrival(recipient, frozenset(), said, UnlinkedChild(task, name, call)) if said else None
    # While the session waits for its own child, the human can only queue a message.
    return Arrival(recipient, frozenset([sender]), said) if fetched or child or said else None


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


def _fetched(response: object) -> str | None:
    """The background child whose answer TaskOutput brings."""
    task = lookup(response, "task")
    is_answer = (lookup(task, "task_type"), lookup(task, "status")) == ("local_agent", "completed")
    return as_name(lookup(task, "task_id")) if is_answer else None


def _waited_for(response: object) -> str | None:
    """The child or forked skill that ran in the foreground."""
    is_answer = lookup(response, "status") in ("completed", "forked") and not lookup(response, "background")
    return as_name(lookup(response, "agentId")) if is_answer else None


def _queued_messages(log: Path) -> tuple[str, ...]:
    """The human's messages that no model has had yet. A command waits for the end of the turn."""
    queued: list[str] = []
    for _, record in records(log):
        if record.get("type") != "queue-operation":
            continue
        operation, text = record.get("operation"), text_of(record.get("content") or "")
        if operation == "enqueue":
            queued.append(text)
        elif text in queued:
            queued.remove(text)
        else:  # The log does not say which one left, so none is known to remain.
            queued.clear()
    messages = (each for text in queued for each in read_messages({}, text, in_child=False))
    words = (each.text for each in messages if isinstance(each, Instruction))
    return tuple(text for text in words if text and not text.startswith("/"))
