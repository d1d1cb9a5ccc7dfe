"""Reads one agent's file. What needs a second file to make sense is set aside in `exchanges`."""

from datetime import datetime
from pathlib import Path

from ledger.events import Status, TaskDescribed, TaskEnded, TaskRevised, TaskRewound
from ledger.sources.claude_code import tools
from ledger.sources.claude_code.authority import ToolGrants
from ledger.sources.claude_code.exchanges import Exchanges, Received, Request
from ledger.sources.claude_code.messages import (
    Instruction,
    Interruption,
    Report,
    blocks,
    read_message,
    read_receipt,
    text_of,
)
from ledger.sources.claude_code.reply import Reply
from ledger.sources.claude_code.task import Place, Task
from ledger.sources.reader import Reading, Unrecognised
from ledger.sources.records import Record, as_name, as_time, guarded, lookup, read_lines

_CONVERSATION = {"user", "assistant", "attachment", "system"}
# These repeat the conversation, or keep the state of the interface.
_BOOKKEEPING = {
    *("api-request-blob", "api-request-route", "queue-operation", "last-prompt", "call-started", "progress"),
    *("tools-used", "cost-state", "mode", "permission-mode", "file-history-snapshot", "atis-latch"),
    *("api-request-shape", "summary", "custom-title", "ai-title"),
}


class Transcript:
    def __init__(self, path: Path, session: str, agent: str | None = None) -> None:
        self.path = path
        self.agent = agent
        self.task = Task(session, agent)
        self.exchanges = Exchanges()
        self.reply: Reply | None = None
        self.replied_at: datetime | None = None
        self.opening: tuple[Place, Record] | None = None
        """The first record of its own conversation."""
        self.versions: set[str] = set()
        self._grants = ToolGrants(self.task)
        self._model: str | None = None
        self._request_pending = False
        self._own_spawn_follows = False

    def read(self, first_line: int | None = 1) -> Reading:
        """Lines before the first are another session's; with None, all are."""
        for item in read_lines(self.path):
            if isinstance(item, tuple):
                line, record = item
                is_own = first_line is not None and line >= first_line
                yield from guarded(self.path, line, self._interpret, line, record, is_own)
            else:
                yield item

    def _interpret(self, line: int, record: Record, is_own: bool) -> Reading:
        kind = record["type"]
        self._grants.note(record)  # Tools that copied history announced are still there.
        if kind in _BOOKKEEPING or not is_own:
            return
        place = Place(self.path, line, as_time(record.get("timestamp")))
        if kind == "api-request":
            self._request_pending = True
            yield from self._grants.effective(place, record)
        elif kind == "fork-context-ref":
            self._own_spawn_follows = True
        elif record.get("isSidechain") and not self.agent:
            yield Unrecognised("child's record inside a session's file")
        elif kind in _CONVERSATION:
            yield from self._converse(place, record)
        else:
            yield Unrecognised(str(kind))

    def _converse(self, place: Place, record: Record) -> Reading:
        # A fork's file repeats the call that made it, and then makes up a result.
        inherited, self._own_spawn_follows = self._own_spawn_follows, False
        if inherited and record["type"] == "assistant":
            return
        if not self.opening and record["type"] in ("user", "assistant"):
            self.opening = place, record
        if version := as_name(record.get("version")):
            self.versions.add(version)
        yield from self._grants.declared(place, record)
        match record["type"], record.get("subtype"):
            case "assistant", _:
                yield from self._model_said(place, record)
            case "system", "compact_boundary":
                header = self.task.header("task.rewound", record["uuid"], place, "compaction")
                yield TaskRewound(**header, cause="compaction", records_lost=False)
            case "system", "stop_hook_summary" | "turn_duration":
                yield from self._close_reply(turn_ended=True)
            case "user" | "attachment", _:
                yield from self._model_was_told(place, record)

    def _model_said(self, place: Place, record: Record) -> Reading:
        message = record["message"]
        self._request_pending = False
        if record.get("isApiErrorMessage"):
            yield from self._stop(place, record, "failed", text_of(message["content"]))
        elif message.get("model") != "<synthetic>":  # Claude Code's own filler, which no model wrote.
            reply = self.reply
            if not reply or reply.id != message["id"]:
                yield from self._close_reply(turn_ended=False)
                reply = self.reply = Reply(self.task, place, record, self.exchanges.answers)
                yield from self._note_model_call(place, message)
            for block in blocks(message["content"]):
                if block["type"] == "tool_use":
                    yield from self._call(place, block)
            yield from reply.add(place, record)

    def _note_model_call(self, place: Place, message: Record) -> Reading:
        self.replied_at = place.time
        self.exchanges.see_reports(place)
        if (model := as_name(message.get("model"))) and model != self._model:
            self._model = model
            header = self.task.header("task.described", f"model {message['id']}", place, model)
            yield TaskDescribed(**header, basis="observed", model=model)

    def _close_reply(self, *, turn_ended: bool) -> Reading:
        reply, self.reply = self.reply, None
        if reply:
            yield from reply.end_turn() if turn_ended else reply.count()

    def _call(self, place: Place, block: Record) -> Reading:
        yield tools.called(self.task, place, block)
        if block["name"] in (*tools.SPAWNING, tools.MESSAGING) and isinstance(block.get("input"), dict):
            request = Request(block["id"], place, block["input"], self._grants.offered)
            self.exchanges.requests[request.id] = request

    def _model_was_told(self, place: Place, record: Record) -> Reading:
        message = read_message(record, in_child=bool(self.agent))
        if record["type"] == "user" and isinstance(message, Instruction | Report):
            yield from self._close_reply(turn_ended=True)
        match message:
            case Instruction() if self.agent:
                self.exchanges.received.append(Received(record["uuid"], place, message))
            case Instruction(text, author):
                header = self.task.header("task.revised", record["uuid"], place, text)
                yield TaskRevised(**header, instructions=text, author=author)
            case Report():
                self.exchanges.unseen.append(message)
            case Interruption(reason):
                yield from self._stop(place, record, "interrupted", reason)
            case Unrecognised():
                yield message
            case None if record["type"] == "user":
                for block in blocks(record["message"]["content"]):
                    if block["type"] == "tool_result":
                        yield from self._return(place, block, record)

    def _return(self, place: Place, block: Record, record: Record) -> Reading:
        returned = tools.returned(self.task, place, block, record)
        yield returned
        request, details = self.exchanges.requests.get(block["tool_use_id"]), record.get("toolUseResult")
        if request and request.addressee and returned.outcome in ("error", "denied"):
            del self.exchanges.requests[request.id]  # It reached nobody, and may be sent again.
        elif request and returned.outcome == "ok":
            request.agent, answer = read_receipt(block.get("content") or (), details)
            request.in_background, request.prompt = answer is None, lookup(details, "prompt")
            if request.agent and answer:
                self.exchanges.unseen.append(Report(request.agent, answer))

    def _stop(self, place: Place, record: Record, status: Status, reason: str) -> Reading:
        if self._request_pending:  # The request went out, and was cut off before any reply.
            self.exchanges.see_reports(place)
        self._request_pending = False
        yield from self._close_reply(turn_ended=False)
        header = self.task.header("task.ended", record["uuid"], place, status, reason)
        yield TaskEnded(**header, status=status, reason=reason)
