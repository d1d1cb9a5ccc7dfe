"""Turns history entries into events: instructions, tool calls, spawns, and lost history."""

from typing import Any, Literal

from ledger.events import (
    Outcome,
    TaskDescribed,
    TaskRevised,
    TaskRewound,
    TaskSpawned,
    ToolCalled,
    ToolReturned,
)
from ledger.sources.reader import Caveat, Reading, Unrecognised
from ledger.sources.records import Record, as_name, as_time, guarded, lookup
from ledger.sources.vibe.task import Task
from ledger.sources.vibe.tools import UNNAMED, describe_call
from ledger.sources.vibe.unified.dialogue import Origin
from ledger.sources.vibe.unified.history import Entry
from ledger.sources.vibe.unified.lineage import Lineage, context_of_children
from ledger.sources.vibe.unified.session import Session

_RUNNING = ("pending", "blocked", "running")
_OUTCOMES: dict[str, Outcome] = {
    "completed": "ok",
    "failed": "error",
    "skipped": "denied",
    "cancelled": "interrupted",
}
_DECIDERS: dict[str, Literal["human", "policy"]] = {
    "user": "human",
    "config": "policy",
    "bypass": "policy",
    "never": "policy",
    "smart": "policy",
}


def read_entries(session: Session, origins: dict[str, Origin], lineage: Lineage | None) -> Reading:
    for entry in session.history.entries.values():
        if not entry.is_copy:
            yield from guarded(entry.path, entry.line, _read, session, entry, origins.get(entry.id), lineage)


def _read(session: Session, entry: Entry, origin: Origin | None, lineage: Lineage | None) -> Reading:
    match entry.type:
        case "message" if entry.is_instruction:
            yield from _revised(session.task, entry, lineage)
        case "message" if entry.record["role"] != "assistant":
            yield Unrecognised(f"{entry.record['role']} message from {entry.record.get('source')}")
        case "effect":
            yield _called(session.task, entry, origin)
            yield from _spawned(session, entry)
            yield from _returned(session.task, entry)
        case "checkpoint":
            yield from _checkpoint(session.task, entry)
        case "message" | "reasoning" | "notice":
            pass  # Of what the agent says, only a turn's answer is an event. Notices are hook progress.
        case other:
            yield Unrecognised(f"history entry {other}")


def _revised(task: Task, entry: Entry, lineage: Lineage | None) -> Reading:
    call, parent_revision = lineage.sender_of(entry) if lineage else (None, None)
    yield TaskRevised(
        **task.header("task.revised", entry.id, entry.place, entry.text),
        instructions=entry.text or None,
        instructions_state="readable" if entry.text else "not_captured",
        author="agent" if lineage else "human",
        call=call,
        parent_revision=parent_revision,
    )
    attachments = (part["type"] for part in entry.record["content"] if part["type"] != "text")
    yield from (Unrecognised(f"attachment {attachment}") for attachment in attachments)


def _called(task: Task, effect: Entry, origin: Origin | None) -> ToolCalled:
    detail = effect.record["detail"]
    settled = detail["toolName"], detail.get("input"), detail.get("agentName")
    return ToolCalled(
        **task.header("tool.called", effect.id, effect.place, *settled),
        **describe_call(*_as_called(detail, origin)),
        revision=task.revision(effect.record.get("inputEntryId")),
        within=origin.within if origin else None,
    )


def _as_called(detail: Record, origin: Origin | None) -> tuple[str, Any]:
    """The tool and its arguments. The history rewords a spawn, and blanks a call that a hook denied."""
    match detail:
        case {"toolName": "tool"} if origin and not origin.within:
            return origin.call.name, origin.call.arguments
        case {"toolName": "tool"}:
            return UNNAMED, None
        case {"toolName": "agents.spawn", "agentName": name, "input": {"task": message, "agent": role}}:
            config = {} if role == "generic" else {"config_name": role}
            return "agents.spawn", {"name": name, "message": message, **config}
    return detail["toolName"], detail.get("input")


def _spawned(session: Session, effect: Entry) -> Reading:
    task, detail = session.task, effect.record["detail"]
    if detail.get("kind") == "subagent" and (child := detail.get("childSessionId")):
        yield TaskSpawned(
            **task.header("task.spawned", effect.id, effect.place.then(1), child),
            child=Task(child).id,
            agent=as_name(detail.get("agentName")),
            call=task.event("tool.called", effect.id),
            parent_revision=task.revision(effect.record.get("inputEntryId")),
            context=context_of_children(session),
            background=True,
        )
        if not (session.folder.parent / child).is_dir():
            yield Caveat(effect.path, f"the session {child} is missing, and with it that child's work")


def _returned(task: Task, effect: Entry) -> Reading:
    state = effect.record["state"]
    status = state["status"]
    if status not in _OUTCOMES:
        if status not in _RUNNING:
            yield Unrecognised(f"effect status {status}")
        return
    output = _output(state)
    error = lookup(state, "error", "message") or state.get("reason")
    outcome = "denied" if lookup(state, "error", "code") == "tool_denied" else _OUTCOMES[status]
    approver = state.get("approvalSource")
    place = effect.place.then(2).at(as_time(effect.record.get("updatedAt")))
    yield ToolReturned(
        **task.header("tool.returned", effect.id, place, outcome, approver, output, error),
        call=task.event("tool.called", effect.id),
        outcome=outcome,
        decided_by="hook" if status == "skipped" else _DECIDERS.get(approver),
        output=output,
        error=error,
    )


def _output(state: Record) -> Any:
    output = state.get("output")
    if not isinstance(output, dict) or "type" not in output:
        return output
    structured = output.get("structured_content")
    return structured if structured is not None else output.get("content") or None


def _checkpoint(task: Task, entry: Entry) -> Reading:
    match entry.record["kind"]:
        case "compaction" if entry.is_compaction:
            # An answer that came while the summary was being written may be lost too.
            place = entry.place.at(as_time(entry.record.get("updatedAt")))
            yield TaskRewound(**task.header("task.rewound", entry.id, place), cause="compaction")
        case "rewind":
            yield TaskRewound(**task.header("task.rewound", entry.id, entry.place), cause="rewind")
        case "model_change":
            model = entry.record["details"]["model"]
            header = task.header("task.described", entry.id, entry.place, model)
            yield TaskDescribed(**header, basis="observed", model=as_name(model))
        case "compaction":
            pass
        case other:
            yield Unrecognised(f"checkpoint {other}")
