"""Follows one agent's log: what the human said, what the model replied, and what children reported."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from logs import blocks, text_of

NOTIFICATION = ("<task-notification>", "<agent-notification>")
INTERRUPTION = "[Request interrupted by user"
NOT_HUMAN = (
    *NOTIFICATION,
    INTERRUPTION,
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<agent-message",
    "<fork-boilerplate>",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Stop hook feedback:",
)
NOTES = re.compile(r"<(system-reminder|ide_\w+)>.*?</\1>", re.DOTALL)
MAIL = re.compile(r"""(?:.*\n+)?<teammate-message teammate_id="?([^"\s>]+)""")
REFUSAL = re.compile(r"The user doesn't want to .*?(?:the user said|for the rejection):\s+(.+)", re.DOTALL)


@dataclass
class Reply:
    """One model call. The log has a record for each of its blocks."""

    id: str
    step: int
    places: list = field(default_factory=list)
    calls: dict = field(default_factory=dict)  # The call's id, to its block and place.
    has_text: bool = False
    stop_reason: str | None = None
    tokens: tuple = (0, 0)
    turn_ended: bool = False
    cut_off: bool = False

    @property
    def is_answer(self):
        if self.calls:
            return any(block["name"] == "SubagentHandback" for block, _ in self.calls.values())
        if self.stop_reason:
            return self.has_text and self.stop_reason in ("end_turn", "stop_sequence", "refusal")
        return self.has_text and not self.cut_off


@dataclass
class Message:
    key: object  # The same in every copy of the message.
    step: int
    places: list


@dataclass
class Errand:
    """A spawn or a follow-up, with the answer that the parent's records hold for it."""

    call: str
    step: int
    place: str
    answer_place: str | None = None
    arrived: int | None = None
    tokens: tuple = (0, 0)  # Of the child's last reply, which progress records leave out.


def tokens_of(usage):
    # An advisor's tokens are not part of the totals.
    advice = [each for each in usage.get("iterations") or [] if each.get("type") == "advisor_message"]
    inputs = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return (
        sum(part.get(name) or 0 for part in (usage, *advice) for name in inputs),
        sum(part.get("output_tokens") or 0 for part in (usage, *advice)),
    )


def tag(name, text):
    found = re.search(f"<{name}>(.*?)</{name}>", text, re.DOTALL)
    return found[1].strip() if found else ""


def is_human(content, origin=None):
    if origin and origin.get("kind") != "human":
        return False
    text = NOTES.sub("", text_of(content)).strip()
    if text.startswith(NOT_HUMAN) or MAIL.match(text):
        return False
    return bool(text) or any(block["type"] in ("image", "document") for block in blocks(content))


def has_human_words(tool, result):
    """Whether a tool's result holds an answer to a question, or a refusal's reason."""
    text = NOTES.sub("", text_of(result.get("content"))).strip()
    if not result.get("is_error"):
        return tool == "AskUserQuestion"
    if not (refusal := REFUSAL.match(text)):
        return False
    # "Chat about this" fills in a template, which is the human's only where it quotes an answer.
    return not refusal[1].startswith("The user wants to clarify") or "\n  Answer: " in refusal[1]


class Conversation:
    """`step` is a record's index in the log. Timestamps do not say when the model saw a thing."""

    def __init__(self, log_records, *, is_child):
        self.is_child = is_child
        self.brief = None
        self.replies = {}
        self.messages = []
        self.errands = defaultdict(list)  # By the child's id, or a workflow's run id.
        self.progress = defaultdict(list)  # The records of each child that the parent's log repeats.
        self.interrupted = []  # Spawns that ran, and whose result names no child.
        self._calls, self._aliases, self._queue = {}, {}, []
        self._last = self._command = None
        self._dequeued = False
        attachments = [record.get("attachment", {}) for record in log_records]
        self._attached = {text_of(each["prompt"]) for each in attachments if "prompt" in each}
        readers = {
            "assistant": self._assistant,
            "user": self._user,
            "system": self._system,
            "progress": self._progress,
            "attachment": self._attachment,
            "queue-operation": self._queue_operation,
        }
        for step, record in enumerate(log_records):
            if reader := readers.get(record.get("type")):
                reader(record, step)

    def delivery(self, errand):
        """The step of the first model call that included the answer, or None."""
        if errand.arrived is None:
            return None
        return next((reply.step for reply in self.replies.values() if reply.step > errand.arrived), None)

    def is_late(self, errand):
        end = self.delivery(errand) or float("inf")
        return any(errand.step < message.step < end for message in self.messages)

    def _assistant(self, record, step):
        message = record["message"]
        if message.get("model") == "<synthetic>":
            return
        name = message.get("id") or record["uuid"]
        if name not in self.replies:
            self._cut_off()
            self._last = self.replies[name] = Reply(name, step)
        reply = self.replies[name]
        reply.places += [record["place"], *record.get("repeats", [])]
        reply.has_text |= bool(text_of(message["content"]))
        reply.stop_reason = message.get("stop_reason") or reply.stop_reason
        # Each block repeats the usage, and the output count grows as the reply streams.
        reply.tokens = tuple(map(max, reply.tokens, tokens_of(message.get("usage") or {})))
        for block in blocks(message["content"]):
            if block["type"] == "tool_use":
                reply.calls[block["id"]] = block, record["place"]
                self._calls[block["id"]] = block, Errand(block["id"], reply.step, record["place"])

    def _cut_off(self):
        if self._last and not self._last.turn_ended:
            self._last.cut_off = True

    def _end_turn(self):
        if self._last:
            self._last.turn_ended = True

    def _system(self, record, _step):
        if record.get("subtype") in ("stop_hook_summary", "turn_duration"):
            self._end_turn()
        elif record.get("compactMetadata", {}).get("trigger") == "auto":
            self._cut_off()

    def _user(self, record, step):
        content = record["message"]["content"]
        results = [block for block in blocks(content) if block["type"] == "tool_result"]
        for result in results:
            self._result(result, record, step)
        if text := text_of(content):
            self.brief = self.brief or text
        if not results:
            if text.startswith(INTERRUPTION):
                self._cut_off()
            self._end_turn()
            self._leave_queue(text, record)
            self._report(text, record.get("origin"), record["place"], step)
        # In a child, only words beside a result can be the human's.
        if results or not self.is_child:
            self._prompt(text, record, step)

    def _prompt(self, text, record, step):
        message = Message(record["uuid"], step, [record["place"]])
        command, self._command = self._command, None
        if record.get("isMeta") or record.get("isCompactSummary"):
            # A command reached the model if its expansion follows. A local one is followed by its output.
            if command and is_human(text):
                self.messages.append(Message(command.key, command.step, command.places + message.places))
        elif text.startswith(("<command-name>", "<command-message>")):
            self._command = message
        elif record.get("promptSource") != "system" and is_human(
            record["message"]["content"], record.get("origin")
        ):
            self.messages.append(message)

    def _result(self, result, record, step):
        call, errand = self._calls.get(result["tool_use_id"], ({}, None))
        tool = call.get("name")
        if has_human_words(tool, result):
            self.messages.append(Message((record["uuid"], result["tool_use_id"]), step, [record["place"]]))
        details = record.get("toolUseResult")
        details = details if isinstance(details, dict) else {}
        task = details.get("task") if tool == "TaskOutput" else None
        if task and task.get("status") == "completed" and task.get("output"):
            self._answer(task["task_id"], record["place"], step)
        elif tool == "SendMessage" and not result.get("is_error"):
            self._follow_up(call["input"].get("to"), errand)
        elif child := details.get("runId" if tool == "Workflow" else "agentId"):
            # A log that was cut can begin with the result of a call that it does not hold.
            errand = errand or Errand(result["tool_use_id"], -1, record["place"])
            self._spawn(child, errand)
            self._aliases |= {details.get("taskId"): child, call.get("input", {}).get("name"): child}
            is_skill_answer = details.get("status") == "forked" and not details.get("background")
            if is_skill_answer or (details.get("status") == "completed" and text_of(details.get("content"))):
                self._answer(child, record["place"], step)
            errand.tokens = tokens_of(details.get("usage") or {})
        elif tool in ("Task", "Agent") and text_of(result.get("content")).startswith(INTERRUPTION):
            self.interrupted.append((call["input"].get("prompt", "").strip(), errand))

    def _progress(self, record, _step):
        child, call = record["data"]["agentId"], record["parentToolUseID"]
        self._spawn(child, self._calls[call][1] if call in self._calls else Errand(call, -1, record["place"]))
        self.progress[child].append(record["data"]["message"] | {"place": record["place"]})

    def _spawn(self, child, errand):
        if all(known.call != errand.call for known in self.errands[child]):
            self.errands[child].append(errand)

    def _follow_up(self, name, errand):
        errands = self.errands.get(self._aliases.get(name, name))
        # A message to a child that is still at work brings no further answer.
        if errands and errands[-1].answer_place:
            errands.append(errand)

    def _answer(self, name, place, step):
        if name and (errands := self.errands.get(self._aliases.get(name, name))):
            errands[-1].answer_place = errands[-1].answer_place or place
            errands[-1].arrived = errands[-1].arrived or step

    def _report(self, text, origin, place, step):
        """Notes a child's answer in a message. Without a step it is only queued."""
        if origin and origin.get("handback"):
            self._answer(origin.get("senderTaskId"), place, step)
        elif mail := MAIL.match(text):
            self._answer(mail[1], place, step)
        elif text.startswith(NOTIFICATION) and tag("status", text) == "completed" and tag("result", text):
            self._answer(tag("task-id", text), place, step)

    def _attachment(self, record, step):
        attachment = record["attachment"]
        if attachment.get("type") != "queued_command":
            return
        prompt, origin = attachment["prompt"], attachment.get("origin")
        self._report(text_of(prompt), origin, record["place"], step)
        if attachment.get("commandMode") == "prompt" and not self.is_child and is_human(prompt, origin):
            self.messages.append(Message(record["uuid"], step, [record["place"]]))

    def _queue_operation(self, record, step):
        """`remove` hands a message to the running turn, `dequeue` starts a turn, `popAll` takes it back."""
        text, operation = text_of(record.get("content")), record["operation"]
        if operation == "enqueue":
            self._queue.append((text, record))
            self._report(text, None, record["place"], None)
        elif operation == "dequeue":
            self._dequeued = True
        elif operation == "popAll":
            self._queue = [entry for entry in self._queue if entry[0] != text]
        elif operation == "remove" and self._queue:
            # Notifications can leave the queue without a record, so the oldest entry may be long gone.
            entry = min(self._queue, key=lambda entry: (entry[0] != text, not is_human(entry[0])))
            self._queue.remove(entry)
            text, queued = entry
            if text not in self._attached:
                self._report(text, None, record["place"], step)
                if is_human(text):
                    key = queued.get("timestamp"), text
                    self.messages.append(Message(key, step, [queued["place"], record["place"]]))

    def _leave_queue(self, text, record):
        if record.get("isMeta") or text.startswith(INTERRUPTION):
            return
        entries = [entry for entry in self._queue if entry[0] == text]
        if self._dequeued and not text.startswith(NOTIFICATION):
            # A command is logged in another form than it was queued in.
            entries += [entry for entry in self._queue if is_human(entry[0])]
        if entries:
            self._queue.remove(entries[0])
        self._dequeued = False
