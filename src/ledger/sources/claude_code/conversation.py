"""Parses a Claude Code agent's conversation: its instructions, its model's replies and its tool results."""

from collections.abc import Iterable

from ledger.events import Status
from ledger.sources.claude_code import identity, tools
from ledger.sources.claude_code.authority import ToolGrants
from ledger.sources.claude_code.delegation import Delegation, is_protocol_message
from ledger.sources.claude_code.messages import (
    INTERRUPTED,
    Instruction,
    Interruption,
    Mail,
    Message,
    Notice,
    UnknownNotice,
    blocks,
    read_messages,
    text_of,
    without_notes,
)
from ledger.sources.claude_code.queue import Queue, Queued
from ledger.sources.claude_code.replies import Reply, fingerprint_input
from ledger.sources.claude_code.transcripts import Transcript
from ledger.sources.reader import Caveat
from ledger.sources.records import Record, as_name, as_text, lookup
from ledger.sources.transcript.definitions import system_prompt
from ledger.sources.transcript.items import (
    Called,
    CallIds,
    Described,
    Instructed,
    Items,
    ModelCalled,
    NotUnderstood,
    Place,
    Rewound,
    TurnEnded,
)


class Conversation:
    """Turns one agent's `user`, `assistant`, `attachment` and `system` records into items."""

    def __init__(self, transcript: Transcript, define: identity.Define) -> None:
        self._transcript, self._define, self._in_child = transcript, define, bool(transcript.agent)
        self.grants = ToolGrants()
        self.delegation = Delegation(transcript.session, in_child=self._in_child)
        self._queue, self._call_ids = Queue(), CallIds()
        self._helper: str | None = None
        self._version: str | None = None
        self._model: str | None = None
        self._open_calls: dict[str, list[tuple[str, Called]]] = {}
        """By the model's id, each with the id of its reply. A model can give several calls the same id."""
        self._inputs: dict[str, list[object]] = {}
        """For each id of a reply, the input tokens of the replies that had it."""
        self._reply: Reply | None = None
        self._previous: str | None = None
        """The kind of the last `user` or `system` record, which can say what the next one is."""
        self._has_started = False
        self._has_begun = False
        """Whether the agent has had instructions, or has replied."""
        self._has_system_prompt = False
        self._logs_attachments = False
        self._request_pending = False

    def request(self, place: Place, record: Record) -> Items:
        self._request_pending = True
        return self.grants.effective(place, record)

    def read(self, place: Place, record: Record) -> Items:
        kind = record["type"]
        if not self._has_started and kind in ("user", "assistant"):
            yield from self._start(place, record)
        if (version := as_name(record.get("version"))) and version != self._version:
            self._version = version
            yield from identity.check_version(place.path, version)
        yield from self.grants.declared(place, record)
        yield from self.grants.mode(place, record)
        if kind == "assistant":
            yield from self._assistant_record(place, record)
        elif kind == "attachment":
            yield from self._attachment_record(place, record)
        else:
            yield from (
                self._user_record(place, record) if kind == "user" else self._system_record(place, record)
            )
            self._previous = record.get("subtype") or kind

    def _start(self, place: Place, record: Record) -> Items:
        start = identity.started(self._transcript, place, record, self._define)
        self._helper = identity.helper_name(self._transcript, record)
        self.delegation.is_teammate = identity.is_teammate(self._transcript, record)
        self._has_started = True
        yield start

    def _attachment_record(self, place: Place, record: Record) -> Items:
        self._logs_attachments, attachment = True, record["attachment"]
        if attachment["type"] == "queued_command":
            messages = read_messages(attachment, attachment["prompt"], in_child=self._in_child)
            yield from self._message_items(record["uuid"], place, messages)
        elif attachment["type"] == "prompt_snapshot" and not self._has_system_prompt:
            parts = attachment.get("systemPrompt")
            texts = map(as_text, parts if isinstance(parts, list) else [parts])
            if prompt := "\n\n".join(filter(None, texts)).strip():
                self._has_system_prompt = True
                yield system_prompt(f"system prompt {record['uuid']}", place, prompt)

    def _system_record(self, place: Place, record: Record) -> Items:
        match record.get("subtype"):
            case "compact_boundary":
                if self._reply:
                    self._reply.was_cut_off = True
                yield from self._taken_from_the_queue()
                fixed = fingerprint_input(place, "compaction")
                yield Rewound(record["uuid"], place, fixed, cause="compaction", records_lost=False)
            case "stop_hook_summary" | "turn_duration":
                yield from self._close_reply(turn_ended=True)
            case "local_command" if self._previous == "user":
                yield from self.delegation.typed_skill(place, record)

    def _assistant_record(self, place: Place, record: Record) -> Items:
        message, self._request_pending = record["message"], False
        if record.get("isApiErrorMessage"):
            yield from self._stop(place, record["uuid"], "failed", text_of(message["content"]))
        elif message.get("model") != "<synthetic>":  # Claude Code's own filler, which no model wrote.
            if not self._reply or self._reply.id != message["id"]:
                yield from self._model_called(place, message)
            for block in blocks(message["content"]):
                if block["type"] == "tool_use":
                    yield from self._call(place, block, message["id"])
            yield from self._reply.add(place, record) if self._reply else ()

    def _model_called(self, place: Place, message: Record) -> Items:
        last = self._reply
        yield from self._close_reply(turn_ended=bool(last and last.has_open_answer and not last.was_cut_off))
        yield from self._taken_from_the_queue()
        self._has_begun = True
        follows_report = self.delegation.has_reported
        self._reply = Reply(message["id"], self._usage_record(message), follows_report, not self._helper)
        yield ModelCalled("", place)
        if (model := as_name(message.get("model"))) and model != self._model:
            self._model, facts = model, {"basis": "observed", "model": model}
            yield Described(f"model {message['id']}", place, fingerprint_input(place, model), facts=facts)

    def _usage_record(self, message: Record) -> str | None:
        """The record under which a reply's tokens count. None if it only continues after an interruption."""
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

    def _call(self, place: Place, block: Record, reply: str) -> Items:
        given, tool, arguments = block["id"], block["name"], block.get("input")
        record = self._call_ids.next(given)
        call = Called(
            record, place, fingerprint_input(place, tool, arguments), tool=tool, arguments=arguments
        )
        # An earlier reply's call with this id will get no result any more.
        parallel = [each for each in self._open_calls.get(given, ()) if each[0] == reply]
        self._open_calls[given] = [*parallel, (reply, call)]
        yield call
        yield from self.delegation.called(call, self.grants.offered)

    def _take_call(self, given: str) -> Called | None:
        waiting = self._open_calls.pop(given, [])
        if waiting[1:]:
            self._open_calls[given] = waiting[1:]
        return waiting[0][1] if waiting else None

    def _user_record(self, place: Place, record: Record) -> Items:
        content = record["message"]["content"]
        if self._previous == "scheduled_task_fire":
            record = record | {"turnOrigin": "scheduled"}
        elif self._in_child and not self._has_begun and not record.get("origin"):
            record = record | {"isMeta": False}  # A forked skill's brief is marked as a reminder.
        if messages := list(read_messages(record, content, in_child=self._in_child)):
            self._queue.note_message(text_of(content))
            yield from self._taken_from_the_queue()
            if not isinstance(messages[0], Interruption):
                yield from self._close_reply(turn_ended=True)
            yield from self._message_items(record["uuid"], place, messages)
        elif results := [block for block in blocks(content) if block["type"] == "tool_result"]:
            yield from self._results(place, record, results)

    def _results(self, place: Place, record: Record, results: list[Record]) -> Items:
        said = []
        for block in results:
            given = block["tool_use_id"]
            if not (call := self._take_call(given)) and given in self._call_ids:
                continue  # It has had its result.
            result = tools.returned(call.record if call else given, place, block, record)
            yield result
            details = record.get("toolUseResult")
            said.append(tools.human_input(call.tool if call else None, result, record))
            if not call and lookup(details, "agentId"):  # The log begins after the spawn's call.
                call = Called(given, place, tool="Agent", arguments=None)
            yield from self.delegation.returned(call, result, details) if call else ()
        # A message typed with an approval is logged beside the result.
        beside = without_notes(text_of(record["message"]["content"]))
        if not (record.get("isMeta") or beside.startswith((INTERRUPTED, "Tool loaded."))):
            said.append(beside)
        if words := "\n".join(filter(None, said)):
            yield Instructed(
                record["uuid"], place, fingerprint_input(place, words), text=words, author="human"
            )

    def _message_items(self, record: str, place: Place, messages: Iterable[Message]) -> Items:
        delegation = self.delegation
        for number, message in enumerate(messages):
            name = f"{record} #{number + 1}" if number else record
            match message:
                case Notice():
                    yield delegation.notified(name, place, message)
                case UnknownNotice(text) if delegation.names_a_child(text):
                    yield from _not_understood(place, "a notice about a child is in an unknown form")
                case Mail() if delegation.is_report(message):
                    yield from delegation.mailed(name, place, message)
                case Mail() if not is_protocol_message(message):
                    instruction = Instruction(message.text, "agent", message.logged)
                    at = place.then(1, number) if number else place
                    yield self._instructed(name, at, instruction, message.sender)
                case Instruction():
                    yield self._instructed(name, place, message, None)
                case Interruption(reason):
                    yield from self._stop(place, name, "interrupted", reason)

    def _instructed(self, record: str, place: Place, said: Instruction, sender: str | None) -> Instructed:
        item = Instructed(
            record, place, fingerprint_input(place, said.logged), text=said.text, author=said.author
        )
        if self._helper == identity.SIDE_QUESTION:
            item.author = "human"
        elif self._in_child and said.author == "agent":
            item.via, item.sender = "message" if self._has_begun else "spawn", sender
        self._has_begun, self.delegation.has_reported = True, False
        return item

    def _stop(self, place: Place, record: str, status: Status, reason: str) -> Items:
        if self._request_pending:  # The request went out, and was cut off before any reply.
            yield ModelCalled("", place)
        self._request_pending = False
        yield from self._close_reply(turn_ended=False)
        yield TurnEnded(record, place, fingerprint_input(place, status, reason), status=status, reason=reason)

    def queue_operation(self, place: Place, record: Record) -> Items:
        name = self._call_ids.next(f"queued {record.get('timestamp')}")
        entry = Queued(name, place, record.get("content"))
        if not self._logs_attachments:
            self._queue.apply(record["operation"], entry)
        if record["operation"] == "enqueue" and self._has_started:  # It holds an answer, seen or not.
            for message in read_messages({}, entry.text, in_child=False):
                if isinstance(message, Notice):
                    yield self.delegation.notified(name, place, message, shown=False)

    def _taken_from_the_queue(self) -> Items:
        taken = self._queue.take()
        for entry in () if self._logs_attachments else taken:
            if entry.content:
                messages = read_messages({}, entry.content, in_child=self._in_child)
                yield from self._message_items(entry.record, entry.place, messages)
            else:
                reason = "a message was taken in mid-turn, and the log does not have its words"
                yield from _not_understood(entry.place, reason)


def _not_understood(place: Place, reason: str) -> Items:
    yield Caveat(place.path, reason, place.line)
    yield NotUnderstood("", place, reason=reason)
