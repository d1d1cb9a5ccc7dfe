"""Turns the records of one agent of Claude Code into items."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ledger.events import Status
from ledger.sources.claude_code import identity, tools
from ledger.sources.claude_code.authority import ToolGrants
from ledger.sources.claude_code.delegation import Delegation, is_team_traffic
from ledger.sources.claude_code.messages import (
    INTERRUPTED,
    Instruction,
    Interruption,
    Mail,
    Message,
    Notice,
    blocks,
    read_messages,
    text_of,
    without_notes,
)
from ledger.sources.claude_code.queue import Queue, Queued
from ledger.sources.claude_code.replies import Reply, settled
from ledger.sources.claude_code.transcripts import Transcript, began_at
from ledger.sources.reader import Caveat
from ledger.sources.records import Record, as_name, as_text, as_time, lookup
from ledger.sources.transcript.items import (
    Called,
    CallIds,
    Described,
    Instructed,
    Item,
    Items,
    ModelCalled,
    Moved,
    NotUnderstood,
    Place,
    Relayed,
    Rewound,
    Started,
    TurnEnded,
)
from ledger.sources.transcript.unknown import unknown_record

_CONVERSATION = {"user", "assistant", "attachment", "system"}
# These repeat the conversation, or keep the state of the interface.
_BOOKKEEPING = {
    *(
        "api-request-blob",
        "api-request-route",
        "api-request-shape",
        "last-prompt",
        "call-started",
        "declined-call",
    ),
    *("tools-used", "cost-state", "mode", "permission-mode", "atis-latch", "worktree-state", "tag"),
    *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement"),
    *("agent-name", "agent-setting", "agent-color", "pr-link", "bridge-session", "frame-link"),
}
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_SECOND_ON_ITS_LINE = 99


class ClaudeCodeParser:
    def __init__(self, transcript: Transcript, seen: dict[str, str], define: identity.Define) -> None:
        """`seen` has the session's records so far, each with its task. A file can replay another's."""
        self._transcript, self._seen, self._define = transcript, seen, define
        self._in_child = bool(transcript.agent)
        self._grants, self._queue, self._call_ids = ToolGrants(), Queue(), CallIds()
        self._delegation: Delegation | None = None
        """None until the conversation begins."""
        self._helper: str | None = None
        self._calls: dict[str, Called] = {}
        self._inputs: dict[str, list[object]] = {}
        self._reply: Reply | None = None
        self._witnesses: dict[str, ClaudeCodeParser] = {}
        self._place = Place(Path())
        self._part: tuple[int, ...] = ()
        self._latest: dict[str, Any] = {}
        """The last value of whatever gives an item only when it changes."""
        self._titles = 0
        self._has_begun = False
        """Whether the agent has had instructions, or has replied."""
        self._logs_attachments = False
        self._request_pending = False
        self._previous: Record = {}

    def parse(self, path: Path, line: int, record: Record) -> Items:
        place, kind = self._place_of(path, line, record), record["type"]
        self._grants.note(record)  # Tools that copied history announced are still there.
        if kind in _BOOKKEEPING or not self._is_own(path, line):
            return
        if kind in _CONVERSATION and self._is_replay(record):
            return
        if (folder := as_text(record.get("cwd") or record.get("relocatedCwd"))) and self._is_new(
            "cwd", folder
        ):
            yield Moved("", place, folder=folder)
        if record.get("isSidechain") and not self._in_child:
            yield from unknown_record("child's record inside a session's file", None, place)
        elif kind in _CONVERSATION:
            yield from self._converse(place, record)
        else:
            yield from self._aside(place, record)
        if kind in ("user", "system", "fork-context-ref") or self._previous.get("type") == "fork-context-ref":
            self._previous = record if kind != "assistant" else {}

    def place_of_damage(self, path: Path, line: int) -> Place | None:
        return replace(self._place_of(path, line, {}), time=self._latest.get("time"))

    def _place_of(self, path: Path, line: int, record: Record) -> Place:
        """The line is the order: the time of a queued message is not when it was read."""
        last, time = self._place, as_time(record.get("timestamp"))
        if path != last.path:
            self._part = () if path == self._transcript.parts[0] else (began_at(path),)
        is_further = (path, line) == (last.path, last.line)
        order = (*last.order[:6], _SECOND_ON_ITS_LINE) if is_further else (*self._part, line)
        self._place, self._latest["time"] = Place(path, line, time, order), time or self._latest.get("time")
        return self._place

    def _is_own(self, path: Path, line: int) -> bool:
        first = self._transcript.beginning.line
        return path != self._transcript.parts[0] or (first is not None and line >= first)

    def _is_replay(self, record: Record) -> bool:
        """A replay keeps its records' ids, or else at least the time and the id of each reply and result."""
        keys, message = [record["uuid"]], record.get("message")
        if isinstance(message, dict) and isinstance(message.get("content"), list) and message["content"]:
            first = message["content"][0]
            if named := lookup(first, "id") or lookup(first, "tool_use_id"):
                keys.append(f"{record['type']} {record.get('timestamp')} {named}")
        if any(key in self._seen for key in keys):
            return True
        self._seen.update(dict.fromkeys(keys, self._transcript.agent or ""))
        return False

    def _is_new(self, fact: str, value: object) -> bool:
        before, self._latest[fact] = self._latest.get(fact), value
        return before != value

    def _aside(self, place: Place, record: Record) -> Items:
        match record["type"]:
            case "api-request":
                self._request_pending = True
                yield from self._grants.effective(place, record)
            case "queue-operation":
                yield from self._queue_operation(place, record)
            case "progress":
                yield from self._progress(place, record)
            case kind if kind in _TITLES:
                yield from self._title(place, record)
            case other if other not in ("fork-context-ref", "relocated"):
                yield from unknown_record(str(other), record, place)

    def _title(self, place: Place, record: Record) -> Items:
        """A summary can be of another session. The human's own title outranks one that a model made."""
        kind = record["type"]
        is_ours = kind != "summary" or record.get("leafUuid") in self._seen
        if is_ours and (title := as_text(record.get(_TITLES[kind]))) and self._is_new(kind, title):
            self._titles += 1
            basis = "declared" if kind == "custom-title" else "inferred"
            yield Described(f"title {self._titles}", place, facts={"title": title, "basis": basis})

    def _converse(self, place: Place, record: Record) -> Items:
        kind = record["type"]
        # A fork's file repeats the call that made it, and then makes up a result.
        if kind == "assistant" and self._previous.get("type") == "fork-context-ref":
            return
        if not self._delegation and kind in ("user", "assistant"):
            yield self._start(place, record)
        if (version := as_name(record.get("version"))) and self._is_new("version", version):
            yield from identity.check_version(place.path, version)
        yield from self._grants.declared(place, record)
        if kind == "assistant":
            yield from self._model_said(place, record)
        elif kind == "user":
            yield from self._user_said(place, record)
        elif kind == "system":
            yield from self._system_said(place, record)
        else:
            self._logs_attachments, attachment = True, record["attachment"]
            if attachment["type"] == "queued_command":
                messages = read_messages(attachment, attachment["prompt"], in_child=self._in_child)
                yield from self._told(record["uuid"], place, messages)

    def _start(self, place: Place, record: Record) -> Started:
        transcript = self._transcript
        start = identity.started(transcript, place, record, self._define)
        self._helper = identity.helper_name(transcript, record)
        is_teammate = identity.is_teammate(transcript, record)
        self._delegation = Delegation(transcript.session, in_child=self._in_child, is_teammate=is_teammate)
        return start

    def _system_said(self, place: Place, record: Record) -> Items:
        match record.get("subtype"):
            case "compact_boundary":
                if self._reply:
                    self._reply.was_cut_off = True
                yield from self._taken_from_the_queue()
                yield Rewound(
                    record["uuid"],
                    place,
                    settled(place, "compaction"),
                    cause="compaction",
                    records_lost=False,
                )
            case "stop_hook_summary" | "turn_duration":
                yield from self._close_reply(turn_ended=True)
            case "local_command" if self._delegation and self._previous.get("type") == "user":
                yield from self._delegation.typed_skill(place, record)

    def _model_said(self, place: Place, record: Record) -> Items:
        message, self._request_pending = record["message"], False
        if record.get("isApiErrorMessage"):
            yield from self._stop(place, record["uuid"], "failed", text_of(message["content"]))
        elif message.get("model") != "<synthetic>":  # Claude Code's own filler, which no model wrote.
            if not self._reply or self._reply.id != message["id"]:
                yield from self._model_called(place, message)
            for block in blocks(message["content"]):
                if block["type"] == "tool_use":
                    yield from self._call(place, block)
            yield from self._reply.add(place, record) if self._reply else ()

    def _model_called(self, place: Place, message: Record) -> Items:
        last = self._reply
        yield from self._close_reply(turn_ended=bool(last and last.has_open_answer and not last.was_cut_off))
        yield from self._taken_from_the_queue()
        self._has_begun = True
        is_afterword = bool(self._delegation and self._delegation.has_reported)
        self._reply = Reply(message["id"], self._usage_record(message), is_afterword, not self._helper)
        yield ModelCalled("", place)
        if (model := as_name(message.get("model"))) and self._is_new("model", model):
            facts = {"basis": "observed", "model": model}
            yield Described(f"model {message['id']}", place, settled(place, model), facts=facts)

    def _usage_record(self, message: Record) -> str | None:
        """A reply that goes on after an interruption was counted. Another one under the same id was not."""
        given = [lookup(message, "usage", key) for key in ("input_tokens", "cache_read_input_tokens")]
        earlier = self._inputs.setdefault(message["id"], [])
        if given in earlier:
            return None
        earlier.append(given)
        return f"{message['id']}" + f" #{len(earlier)}" * (len(earlier) > 1)

    def _close_reply(self, *, turn_ended: bool) -> Items:
        reply, self._reply = self._reply, None
        if reply:
            yield from reply.end_turn() if turn_ended else reply.count()

    def _call(self, place: Place, block: Record) -> Items:
        tool, arguments = block["name"], block.get("input")
        record = self._call_ids.next(block["id"])
        call = self._calls[block["id"]] = Called(
            record, place, settled(place, tool, arguments), tool=tool, arguments=arguments
        )
        yield call
        yield from self._delegation.called(call, self._grants.offered) if self._delegation else ()

    def _user_said(self, place: Place, record: Record) -> Items:
        content = record["message"]["content"]
        if self._previous.get("subtype") == "scheduled_task_fire":
            record = record | {"turnOrigin": "scheduled"}
        elif self._in_child and not self._has_begun and not record.get("origin"):
            record = record | {"isMeta": False}  # A forked skill's brief is marked as a reminder.
        if messages := list(read_messages(record, content, in_child=self._in_child)):
            self._queue.note_message(text_of(content))
            yield from self._taken_from_the_queue()
            if not isinstance(messages[0], Interruption):
                yield from self._close_reply(turn_ended=True)
            yield from self._told(record["uuid"], place, messages)
        elif results := [block for block in blocks(content) if block["type"] == "tool_result"]:
            yield from self._results(place, record, results)

    def _results(self, place: Place, record: Record, results: list[Record]) -> Items:
        said = []
        for block in results:
            given = block["tool_use_id"]
            if not (call := self._calls.pop(given, None)) and given in self._call_ids:
                continue  # It has had its result.
            result = tools.returned(call.record if call else given, place, block, record)
            yield result
            details = record.get("toolUseResult")
            said.append(tools.humans_words(call.tool if call else None, result, record))
            if not call and lookup(details, "agentId"):  # The log begins after the spawn's call.
                call = Called(given, place, tool="Agent", arguments=None)
            yield from self._delegation.returned(call, result, details) if call and self._delegation else ()
        # Words that come with an approval stand beside the result.
        beside = without_notes(text_of(record["message"]["content"]))
        if not (record.get("isMeta") or beside.startswith((INTERRUPTED, "Tool loaded."))):
            said.append(beside)
        if words := "\n".join(filter(None, said)):
            yield Instructed(record["uuid"], place, settled(place, words), text=words, author="human")

    def _told(self, record: str, place: Place, messages: Iterable[Message]) -> Items:
        delegation = self._delegation or Delegation("", in_child=self._in_child, is_teammate=False)
        for number, message in enumerate(messages):
            name = f"{record} #{number + 1}" if number else record
            match message:
                case Notice():
                    yield delegation.notified(name, place, message)
                case Mail() if delegation.is_report(message):
                    yield from delegation.mailed(name, place, message)
                case Mail() if not is_team_traffic(message):
                    instruction = Instruction(message.text, "agent", message.logged)
                    yield self._instructed(
                        name, place.then(1, number) if number else place, instruction, message.sender
                    )
                case Instruction():
                    yield self._instructed(name, place, message, None)
                case Interruption(reason):
                    yield from self._stop(place, name, "interrupted", reason)

    def _instructed(self, record: str, place: Place, said: Instruction, sender: str | None) -> Instructed:
        item = Instructed(record, place, settled(place, said.logged), text=said.text, author=said.author)
        if self._helper == identity.SIDE_QUESTION:
            item.author = "human"
        elif self._in_child and said.author == "agent":
            item.via, item.sender = "message" if self._has_begun else "spawn", sender
        self._has_begun = True
        if self._delegation:
            self._delegation.has_reported = False
        return item

    def _stop(self, place: Place, record: str, status: Status, reason: str) -> Items:
        if self._request_pending:  # The request went out, and was cut off before any reply.
            yield ModelCalled("", place)
        self._request_pending = False
        yield from self._close_reply(turn_ended=False)
        yield TurnEnded(record, place, settled(place, status, reason), status=status, reason=reason)

    def _queue_operation(self, place: Place, record: Record) -> Items:
        name = self._call_ids.next(f"queued {record.get('timestamp')}")
        entry = Queued(name, place, record.get("content"))
        if not self._logs_attachments:
            self._queue.apply(record["operation"], entry)
        if (
            record["operation"] == "enqueue" and self._delegation
        ):  # The answer is here even if nobody sees it.
            for message in read_messages({}, entry.text, in_child=False):
                if isinstance(message, Notice):
                    yield self._delegation.notified(name, place, message, shown=False)

    def _taken_from_the_queue(self) -> Items:
        for entry in self._queue.take() * (not self._logs_attachments):
            if entry.content:
                messages = read_messages({}, entry.content, in_child=self._in_child)
                yield from self._told(entry.record, entry.place, messages)
            else:
                reason = "a message was taken in mid-turn, and the log does not have its words"
                yield Caveat(entry.place.path, reason, entry.place.line)
                yield NotUnderstood("", entry.place, reason=reason)

    def _progress(self, place: Place, record: Record) -> Items:
        """A child's calls and their results are repeated in its parent's log."""
        agent, inner = as_name(lookup(record, "data", "agentId")), lookup(record, "data", "message")
        if not (agent and isinstance(inner, dict) and self._delegation):
            return
        yield from self._delegation.at_work(record.get("parentToolUseID", ""), agent)
        if agent not in self._witnesses:
            transcript = Transcript(self._transcript.session, agent, (place.path,))
            self._witnesses[agent] = ClaudeCodeParser(transcript, {}, self._define)
        witness = self._witnesses[agent]
        if not witness._is_replay(inner):
            for item in witness._converse(place, inner):
                is_brief = isinstance(item, Instructed) and item.author != "human"
                if isinstance(item, Item) and not (is_brief or isinstance(item, Started)):
                    yield Relayed(witness._transcript.task, item)
