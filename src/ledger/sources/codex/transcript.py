"""Follows a thread through its turns, and hands each record to the code that knows it."""

from collections.abc import Callable

from ledger.events import Authority, ResultReturned, TaskDescribed, TaskEnded, TaskRewound
from ledger.sources.codex.archive import Archive
from ledger.sources.codex.authority import effective_authority
from ledger.sources.codex.calls import ITEM_TOOLS, Calls
from ledger.sources.codex.inbox import Inbox
from ledger.sources.codex.instructions import Instructions
from ledger.sources.codex.messages import Mail, decoded
from ledger.sources.codex.spawns import spawned
from ledger.sources.codex.thread import Line, Thread
from ledger.sources.codex.tools import AGENT_TOOLS
from ledger.sources.codex.usage import Usage
from ledger.sources.reader import Reading, Unrecognised
from ledger.sources.records import as_name, lookup

_CALLS = ("function", "custom_tool", "tool_search", "local_shell", "web_search", "image_generation")
_OUTPUTS = ("function_call", "custom_tool_call", "tool_search")
_OLDER_ITEMS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
# These repeat another record, or hold Codex's own prompts and state.
_NOTHING_NEW = {
    *("session_meta", "world_state", "inter_agent_communication_metadata", "response_item/additional_tools"),
    *(f"event_msg/{name}" for name in ("agent_message", "agent_reasoning", "agent_reasoning_raw_content")),
    *(f"event_msg/{name}" for name in ("thread_settings_applied", "context_compacted", "web_search_end")),
    *(f"event_msg/item_completed/{item}" for item in ("AgentMessage", "Reasoning", "ContextCompaction")),
}


class Transcript:
    def __init__(self, thread: Thread, archive: Archive) -> None:
        self._thread = thread
        self._instructions = Instructions(thread, archive)
        self._inbox = Inbox(thread, archive)
        self._calls = Calls(thread.project)
        self._usage = Usage()
        self._settings: tuple[str | None, Authority] | None = None
        self._heard: str | None = None
        """The newest revision that the model has replied under. A later one may be logged already."""
        self._handlers: dict[str, Callable[[Line], Reading]] = {
            "turn_context": self._turn_context,
            "compacted": self._compacted,
            "token_usage_record": self._usage.reply,
            "event_msg/token_count": self._usage.running_total,
            "event_msg/task_started": self._turn_started,
            "event_msg/task_complete": self._turn_completed,
            "event_msg/turn_aborted": self._turn_aborted,
            "event_msg/thread_rolled_back": self._rolled_back,
            "event_msg/user_message": self._instructions.user_message,
            "event_msg/item_completed/UserMessage": self._instructions.user_message,
            "event_msg/item_completed/SubAgentActivity": self._activity,
            "response_item/message": self._message,
            "response_item/agent_message": self._mail,
            "response_item/reasoning": self._model_replied,
            **{f"response_item/{name}_call": self._call for name in _CALLS},
            **{f"response_item/{name}_output": self._output for name in _OUTPUTS},
            **{f"event_msg/item_completed/{name}": self._calls.item for name in ITEM_TOOLS},
            **{f"event_msg/{name}": self._calls.item for name in _OLDER_ITEMS},
        }

    def read(self, line: Line) -> Reading:
        if handler := self._handlers.get(line.type):
            yield from handler(line)
        elif line.type not in _NOTHING_NEW:
            yield Unrecognised(line.type)

    def _turn_started(self, line: Line) -> Reading:
        self._instructions.begin_turn(line)
        yield from ()

    def _turn_context(self, line: Line) -> Reading:
        self._calls.folder = line.payload.get("cwd")
        model, effective = as_name(line.payload.get("model")), effective_authority(line.payload)
        if (model, effective) != self._settings:
            self._settings, self._usage.model = (model, effective), model
            header = line.header("task.described", line.moment, model, line.payload.get("sandbox_policy"))
            yield TaskDescribed(**header, basis="observed", model=model, effective=effective)

    def _turn_completed(self, line: Line) -> Reading:
        turn, error = line.payload["turn_id"], line.payload.get("error")
        if answer := line.payload.get("last_agent_message"):
            yield ResultReturned(
                **line.header("result.returned", turn, answer),
                text=answer,
                complete=not error,
                revision=self._heard,
                delivery_tracked=self._thread.spawned or not self._thread.subagent,
            )
        header = line.header("task.ended", turn, error, step=2)
        yield TaskEnded(**header, status="failed" if error else "completed", reason=lookup(error, "message"))

    def _turn_aborted(self, line: Line) -> Reading:
        turn, reason = line.payload.get("turn_id") or line.turn, line.payload.get("reason")
        yield TaskEnded(
            **line.header("task.ended", f"{turn}/aborted", reason), status="interrupted", reason=reason
        )

    def _compacted(self, line: Line) -> Reading:
        yield from self._inbox.deliver(line)  # A model read the history to sum it up.
        yield TaskRewound(**line.header("task.rewound", line.moment), cause="compaction", records_lost=False)

    def _rolled_back(self, line: Line) -> Reading:
        self._inbox.discard()
        yield TaskRewound(**line.header("task.rewound", line.moment), cause="rewind", records_lost=False)

    def _model_replied(self, line: Line) -> Reading:
        self._heard, self._usage.model_has_replied = self._instructions.newest, True
        return self._inbox.deliver(line)

    def _message(self, line: Line) -> Reading:
        from_model = line.payload["role"] == "assistant"
        return self._model_replied(line) if from_model else self._inbox.notifications(line)

    def _mail(self, line: Line) -> Reading:
        mail = Mail.of(line.payload)
        if mail.type == "FINAL_ANSWER":
            yield from self._inbox.mail(line, mail)
        elif mail.type in ("NEW_TASK", "MESSAGE"):
            yield from self._instructions.mail(line, mail)
        else:
            yield Unrecognised(f"{line.type}/{mail.type}")

    def _call(self, line: Line) -> Reading:
        yield from self._model_replied(line)
        yield from self._calls.called(line, self._heard)

    def _output(self, line: Line) -> Reading:
        call = line.payload["call_id"]
        made = self._calls.open.get(call)
        yield from self._calls.answered(line)
        if made and made.tool in AGENT_TOOLS:
            output = decoded(line.payload["output"])
            if made.tool == "spawn_agent" and (child := lookup(output, "agent_id")):
                yield spawned(line, call, made.arguments, child, output.get("nickname"))
            self._inbox.tool_output(line, made.arguments, output)

    def _activity(self, line: Line) -> Reading:
        item = line.payload["item"]
        if item["kind"] == "started":
            made = self._calls.open.get(item["id"])
            yield spawned(line, item["id"], made and made.arguments, item["agent_thread_id"], None)
