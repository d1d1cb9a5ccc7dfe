"""Turns history entries into items: instructions, tool calls, spawns, and lost history."""

from typing import Any, Literal

from ledger.events import Outcome
from ledger.sources.reader import Caveat, Unrecognised
from ledger.sources.records import Record, as_name, as_text, as_time, guarded, lookup
from ledger.sources.transcript.items import (
    Called,
    Delegated,
    Described,
    Instructed,
    Items,
    Misread,
    Returned,
    Rewound,
    Sent,
)
from ledger.sources.transcript.unknown import unknown_record
from ledger.sources.vibe.task import task_of
from ledger.sources.vibe.tools import QUESTION, UNNAMED, answers_as_text, model_name
from ledger.sources.vibe.unified.context_reader import Origin
from ledger.sources.vibe.unified.history import Entry
from ledger.sources.vibe.unified.lineage import Lineage, context_of_children
from ledger.sources.vibe.unified.session import Session

_HUMANS_SHELL = "shell"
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


def read_entries(session: Session, origins: dict[str, Origin], lineage: Lineage | None) -> Items:
    for entry in session.history.entries.values():
        if not entry.is_copy:
            yield from guarded(entry.path, entry.line, _read, session, entry, origins.get(entry.id), lineage)


def _read(session: Session, entry: Entry, origin: Origin | None, lineage: Lineage | None) -> Items:
    match entry.type:
        case "message" if entry.is_instruction:
            yield from _revised(entry, lineage)
        case "message" if entry.record["role"] != "assistant":
            speaker = f"{entry.record['role']} message from {entry.record.get('source')}"
            yield from unknown_record(speaker, entry.record, entry.place)
        case "effect" if entry.record["detail"]["toolName"] == _HUMANS_SHELL and not origin:
            command = entry.record["detail"]["input"]["command"]
            yield Instructed(entry.id, entry.place, [command], text=f"! {command}", author="human")
            yield Misread(entry.id, entry.place, kinds=("tool.called", "tool.returned"))
        case "effect":
            yield _called(entry, origin)
            yield from _delegated(session, entry)
            yield from _returned(entry)
        case "checkpoint":
            yield from _checkpoint(entry)
        case "message" | "reasoning" | "notice":
            pass  # Of what the agent says, only a turn's answer is an event. Notices are hook progress.
        case other:
            yield from unknown_record(f"history entry {other}", entry.record, entry.place)


def _revised(entry: Entry, lineage: Lineage | None) -> Items:
    call, sent_under = lineage.sender_of(entry) if lineage else (None, None)
    yield Instructed(
        entry.id,
        entry.place,
        [entry.text],
        text=entry.text or None,
        author="agent" if lineage else "schedule" if _is_scheduled(entry.record) else "human",
        call=call,
        sent_under=sent_under,
    )
    attachments = (part["type"] for part in entry.record["content"] if part["type"] != "text")
    yield from (Unrecognised(f"attachment {attachment}") for attachment in attachments)


def _is_scheduled(message: Record) -> bool:
    """Whether a prompt came from a schedule. The model wrote it, and only its display content is marked."""
    parts = (lookup(part, "_meta", "vibe.userDisplayContent") for part in message["content"])
    shown = (lookup(each, "content") or () for each in (message.get("userDisplayContent"), *parts))
    return any(lookup(block, "type") == "vibe.scheduled_loop" for blocks in shown for block in blocks)


def _called(effect: Entry, origin: Origin | None) -> Called:
    detail = effect.record["detail"]
    tool, arguments = _as_called(detail, origin)
    return Called(
        effect.id,
        effect.place,
        [detail["toolName"], detail.get("input"), detail.get("agentName")],
        tool=model_name(tool),
        arguments=arguments,
        under=effect.record.get("inputEntryId"),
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


def _delegated(session: Session, effect: Entry) -> Items:
    detail, status = effect.record["detail"], lookup(effect.record, "state", "status")
    if detail.get("kind") == "subagent" and (child := detail.get("childSessionId")):
        name, role = as_name(detail.get("agentName")), as_name(lookup(detail, "input", "agent"))
        is_there = (session.folder.parent / child).is_dir()
        yield Delegated(
            effect.id,
            effect.place.then(1),
            [child],
            call=effect.id,
            child=task_of(child),
            source_id=as_name(child),
            aliases=(name,) if name else (),
            role=None if role == "generic" else role,
            brief=as_text(lookup(detail, "input", "task")),
            context=context_of_children(session),
            facts={"agent": name, "background": True},
            under=effect.record.get("inputEntryId"),
            log="apart" if is_there else "beside",
        )
        if not is_there:
            yield Caveat(effect.path, f"the session {child} is missing, and with it that child's calls")
    elif detail["toolName"] == "agents.send_message" and status == "completed":
        to = str(lookup(detail, "input", "agent_path")).rpartition("/")[2]
        yield Sent(effect.id, effect.place, to=to, text=as_text(lookup(detail, "input", "message")) or "")


def _returned(effect: Entry) -> Items:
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
    yield Returned(
        effect.id,
        place,
        [outcome, approver, output, error],
        call=effect.id,
        outcome=outcome,
        decided_by="hook" if status == "skipped" else _DECIDERS.get(approver),
        output=output,
        error=error,
    )
    is_question = model_name(effect.record["detail"]["toolName"]) == QUESTION
    if is_question and (said := answers_as_text(lookup(output, "answers") or ())):
        yield Instructed(f"answers {effect.id}", place.then(1), [said], text=said, author="human")


def _output(state: Record) -> Any:
    output = state.get("output")
    if not isinstance(output, dict) or "type" not in output:
        return output
    structured = output.get("structured_content")
    return structured if structured is not None else output.get("content") or None


def _checkpoint(entry: Entry) -> Items:
    match entry.record["kind"]:
        case "compaction" if entry.is_compaction:
            # An answer that came while the summary was being written may be lost too.
            place = entry.place.at(as_time(entry.record.get("updatedAt")))
            yield Rewound(entry.id, place, cause="compaction")
        case "rewind":
            yield Rewound(entry.id, entry.place)
        case "model_change":
            model = entry.record["details"]["model"]
            yield Described(
                entry.id, entry.place, [model], facts={"basis": "observed", "model": as_name(model)}
            )
        case "compaction" | "relocation":
            pass
        case other:
            yield Unrecognised(f"checkpoint {other}")
