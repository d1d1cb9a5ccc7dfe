"""Replays a session's journal onto its snapshot, which can lag behind by a whole turn."""

from pathlib import Path

from ledger.sources.json_lines import read_lines
from ledger.sources.reader import Problem, Unrecognised
from ledger.sources.records import Record, describe, lookup
from ledger.sources.vibe.unified.context import Message, ModelContext
from ledger.sources.vibe.unified.session import Session

# Bookkeeping for Vibe's own recovery. What these records mean for a session arrives as a delta.
_BOOKKEEPING = {
    "action_result",
    "callback_registered",
    "callback_resolved",
    "process_notification_submitted",
    "process_operation_dispatched",
    "process_state_changed",
    "receipt_succeeded",
}


def replay(session: Session, path: Path) -> None:
    journal = _Journal(session, path)
    try:
        for found in read_lines(path):
            if isinstance(found, tuple):
                session.try_load(path, found[0], journal.apply, *found)
            else:
                session.diagnostics.append(found)
    except OSError as error:
        session.diagnostics.append(Problem(path, None, describe(error)))


class _Journal:
    """Applies the records of one journal to a session."""

    def __init__(self, session: Session, path: Path) -> None:
        self._session = session
        self._path = path
        self._input_revision: int | None = None

    def apply(self, line: int, record: Record) -> None:
        session, payload = self._session, record.get("payload", {})
        match record["type"]:
            case "projection_delta" | "session_relocated":
                for change in payload["delta"]:
                    session.try_load(self._path, line, self._change_history, line, change)
            case "projection_advanced":
                session.envelope = dict(payload["snapshot"])
                self._set_entries(line, session.envelope["history"]["entries"])
            case "action_intent":
                # A compaction is a model call too, but is sent an abridged context.
                if lookup(payload, "request", "purpose") == "agent":
                    self._call_model(line, payload["request"]["model_input"]["messages"])
            case "core_input":
                self._take_reply(line, payload["input"]["command"])
            case "command_reserved":
                session.receipts.add(payload["client_command_id"])
            case "receipt_failed":
                session.receipts.discard(payload["client_command_id"])
            case other if other not in _BOOKKEEPING:
                session.diagnostics.append(Unrecognised(f"journal record {other}"))

    def _change_history(self, line: int, change: Record) -> None:
        match change["op"]:
            case "append_entry" | "replace_entry":
                self._session.history.put(change["entry"], self._path, line)
            case "remove_entry":
                self._session.history.remove(change["id"])
            case "set_history_entries":
                self._set_entries(line, change["entries"])
            case "set_envelope":
                self._session.envelope = dict(change["state"])
            case other:
                self._session.diagnostics.append(Unrecognised(f"delta {other}"))

    def _set_entries(self, line: int, entries: list[Record]) -> None:
        self._session.history.clear()
        for entry in entries:
            self._session.try_load(self._path, line, self._session.history.put, entry, self._path, line)

    def _call_model(self, line: int, sent: Record) -> None:
        """Apply a model call, which is sent either the whole context or what is new since the last call."""
        contexts = self._session.contexts
        messages: list[Message | None] = [
            Message.parse(record, self._path, line)
            for record in sent["messages"]
            if record["role"] != "system"
        ]
        if sent["type"] == "replace":
            compaction = self._session.history.last_compaction()
            if compaction == contexts[-1].compaction:
                contexts.pop()
            contexts.append(ModelContext(compaction, messages))
        else:
            if self._input_revision not in (None, sent["base_revision"]):
                contexts[-1].messages.append(None)
            contexts[-1].extend(messages)
        self._input_revision = sent["revision"]

    def _take_reply(self, line: int, command: Record) -> None:
        """Add a reply with tool calls at once: they may never finish, and then no model call repeats it."""
        if command["type"] == "completion_succeeded" and command["result"]["finish_reason"] == "tool_call":
            reply = {"role": "assistant", "content": command["result"]["parts"]}
            self._session.contexts[-1].extend([Message.parse(reply, self._path, line)])
