"""Turns the records of one Codex thread into items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ledger.events import Authority, Status
from ledger.sources.codex import delegation, identity, tools
from ledger.sources.codex.authority import effective_authority
from ledger.sources.codex.calls import ITEM_TOOLS, Calls
from ledger.sources.codex.index import ROLLOUT_NAME
from ledger.sources.codex.instructions import Instructions
from ledger.sources.codex.messages import Mail, decoded, text_of
from ledger.sources.codex.rollout import Line, Rollout
from ledger.sources.codex.thread import Thread, task_of
from ledger.sources.codex.usage import Usage
from ledger.sources.records import Record, as_name, as_text, lookup
from ledger.sources.transcript.items import (
    Answered,
    Called,
    Described,
    Item,
    Items,
    ModelCalled,
    Moved,
    Place,
    Relayed,
    Rewound,
    Started,
    TurnEnded,
)
from ledger.sources.transcript.unknown import unknown_record

_CALLS = ("function", "custom_tool", "tool_search", "local_shell", "web_search", "image_generation")
_OUTPUTS = ("function_call", "custom_tool_call", "tool_search")
_OLDER_ITEMS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
# These repeat another record, or hold Codex's own prompts and state.
_BOOKKEEPING = {
    "": "session_meta world_state inter_agent_communication_metadata retained_context",
    "response_item/": """additional_tools ghost_snapshot compaction compaction_summary compaction_trigger
        context_compaction configuration_update""",
    "event_msg/": """agent_message agent_reasoning agent_reasoning_raw_content thread_settings_applied
        context_compacted web_search_end image_generation_end view_image_tool_call raw_response_completed
        guardian_assessment dynamic_tool_call_request dynamic_tool_call_response undo_completed error warning
        collab_agent_spawn_end collab_agent_interaction_end collab_waiting_end collab_close_end
        collab_resume_end""",
    "event_msg/item_completed/": """AgentMessage Reasoning ContextCompaction HookPrompt Plan Sleep
        ImageGeneration FunctionCallOutput""",
}
_IGNORED = {prefix + name for prefix, names in _BOOKKEEPING.items() for name in names.split()}


@dataclass(frozen=True)
class Transcript:
    """The rollouts of one thread, and the facts that are needed to parse them."""

    thread: Thread
    parts: tuple[Path, ...]
    migrated: frozenset[Path]
    title: tuple[str, str] | None

    @property
    def task(self) -> str:
        return task_of(self.thread.id)


class CodexParser:
    """The parser of one thread. It skips copied history, and dispatches on the record's type."""

    def __init__(self, transcript: Transcript, define: identity.Define) -> None:
        self._transcript, self._thread, self._define = transcript, transcript.thread, define
        self._rollout: Rollout | None = None
        self._start: Started | None = None
        self._instructions = Instructions(self._thread)
        self._delegation = delegation.Delegation()
        self._calls = Calls(self._thread.project)
        self._usage = Usage()
        self._settings: tuple[str | None, Authority] | None = None
        self._in_turn = False
        self._last_call = ""
        self._last_reply: Answered | None = None
        self._replied_under: str | None = None
        """The newest instruction that the model has replied under. A later one may be logged already."""
        self._handlers: dict[str, Callable[[Line], Items]] = {
            "turn_context": self._turn_context,
            "compacted": self._compacted,
            "token_usage_record": self._tokens_of_reply,
            "event_msg/token_count": self._tokens_so_far,
            "event_msg/task_started": self._turn_started,
            "event_msg/task_complete": self._turn_completed,
            "event_msg/turn_aborted": self._turn_aborted,
            "event_msg/thread_rolled_back": self._rolled_back,
            "event_msg/thread_goal_updated": self._goal,
            "event_msg/thread_name_updated": self._renamed,
            "response_item/message": self._message,
            "response_item/agent_message": self._mail,
            "response_item/reasoning": self._model_replied,
            **{f"response_item/{name}_call": self._call for name in _CALLS},
            **{f"response_item/{name}_output": self._output for name in _OUTPUTS},
            **{f"event_msg/item_completed/{name}": self._tool_item for name in ITEM_TOOLS},
            **{f"event_msg/{name}": self._tool_item for name in _OLDER_ITEMS},
            **_in_both_layouts("user_message", self._user_message),
            **_in_both_layouts("sub_agent_activity", self._activity),
            **_in_both_layouts("entered_review_mode", self._entered_review),
            **_in_both_layouts("exited_review_mode", self._delegation.exit_review),
        }

    def parse(self, path: Path, line: int, record: Record) -> Items:
        if not self._rollout or self._rollout.path != path:
            self._rollout = Rollout(
                path, Thread.of(record), record, migrated=path in self._transcript.migrated
            )
            self._settings, self._usage = None, Usage()
            yield from self._begin(self._rollout.line(line, record))
        elif not self._rollout.is_copied(record):
            own = self._rollout.line(line, record)
            if handler := self._handlers.get(own.type):
                yield from handler(own)
            elif own.type not in _IGNORED:
                yield from unknown_record(own.type, own.payload, own.place)

    def place_of_damage(self, path: Path, line: int) -> Place | None:
        return self._rollout.place_of_damage(line) if self._rollout else None

    def _begin(self, first: Line) -> Items:
        thread, place = self._thread, first.place
        if thread.project:
            yield Moved("", place, folder=thread.project)
        yield from identity.check_version(first)
        if (named := ROLLOUT_NAME.fullmatch(place.path.name)) and named["reverted"]:
            yield Rewound(named["reverted"], place, records_lost=False)
        if not self._start:
            self._start = identity.started(thread, first, self._define)
            yield self._start
            yield from identity.described(thread, first, self._transcript.title)

    def _renamed(self, line: Line) -> Items:
        yield Described(
            f"title {line.fallback_id}", line.place, facts={"title": line.payload.get("thread_name")}
        )

    def _turn_started(self, line: Line) -> Items:
        if self._start and self._thread.agent == delegation.REVIEWER and not self._in_turn:
            # Its parent knows a reviewer only by these.
            turns = line.turn, lookup(line.payload, "turn_attribution", "parent_turn_id")
            yield replace(self._start, aliases=(*self._start.aliases, *filter(None, turns)))
        self._in_turn, self._last_call = True, ""
        yield from self._delegation.begin_turn(line)
        yield from self._instructions.begin_turn(line)

    def _tokens_of_reply(self, line: Line) -> Items:
        return self._usage.reply(line)

    def _tokens_so_far(self, line: Line) -> Items:
        return self._usage.running_total(line)

    def _turn_context(self, line: Line) -> Items:
        self._calls.folder = as_text(line.payload.get("cwd"))
        if self._calls.folder:
            yield Moved("", line.place, folder=self._calls.folder)
        model, effective = as_name(line.payload.get("model")), effective_authority(line.payload)
        if (model, effective) != self._settings:
            self._settings, self._usage.model = (model, effective), model
            fingerprinted = [model, line.payload.get("sandbox_policy")]
            facts = {"basis": "observed", "model": model, "effective": effective}
            yield Described(line.fallback_id, line.place, fingerprinted, layout=line.layout, facts=facts)

    def _turn_completed(self, line: Line) -> Items:
        turn, error, self._in_turn = line.payload["turn_id"], line.payload.get("error"), False
        if answer := line.payload.get("last_agent_message"):
            yield replace(self._answer(turn, line, answer), complete=not error)
        status: Status = "failed" if error else "completed"
        reason = lookup(error, "message")
        yield TurnEnded(turn, line.place, [error], layout=line.layout, status=status, reason=reason)

    def _answer(self, record: str, line: Line, text: str) -> Answered:
        tracked = self._thread.spawned or not self._thread.subagent
        return Answered(
            record,
            line.place,
            [text],
            layout=line.layout,
            text=text,
            under=self._replied_under,
            delivery_tracked=tracked,
        )

    def _turn_aborted(self, line: Line) -> Items:
        turn, reason = (
            line.payload.get("turn_id") or line.turn or line.fallback_id,
            line.payload.get("reason"),
        )
        self._in_turn, self._last_reply, self._delegation.review = False, None, None
        yield TurnEnded(f"{turn}/aborted", line.step(1), [reason], status="interrupted", reason=reason)

    def _compacted(self, line: Line) -> Items:
        yield ModelCalled("", line.place)  # A model read the history to sum it up.
        yield Rewound(line.fallback_id, line.place, cause="compaction", records_lost=False)

    def _rolled_back(self, line: Line) -> Items:
        yield Rewound(line.fallback_id, line.place, records_lost=False)

    def _user_message(self, line: Line) -> Items:
        if words := self._last_reply:
            self._last_reply = None
            yield replace(words, holds="now")
            yield TurnEnded(words.record, words.place, status="completed")
        if not self._delegation.review:  # Otherwise it is the reviewer's brief.
            yield from self._instructions.user_message(line)

    def _goal(self, line: Line) -> Items:
        return self._instructions.goal(line, in_turn=self._in_turn, last_call=self._last_call)

    def _entered_review(self, line: Line) -> Items:
        yield from self._instructions.review(line)
        yield from self._delegation.enter_review(line)

    def _model_replied(self, line: Line) -> Items:
        yield from self._instructions.unlogged_brief()
        self._replied_under, self._usage.model_has_replied = self._instructions.newest, True
        yield ModelCalled("", line.place)

    def _message(self, line: Line) -> Items:
        if line.payload["role"] != "assistant":
            yield from self._instructions.note_from_codex(line)
            yield from delegation.notifications(line)
            return
        yield from self._model_replied(line)
        # Early versions log no turns, so the last reply before the next prompt is the answer.
        if not line.turn and (text := text_of(line.payload["content"])):
            self._last_reply = replace(self._answer(line.fallback_id, line, text), holds="if last")
            yield self._last_reply

    def _mail(self, line: Line) -> Items:
        mail = Mail.of(line.payload)
        if mail.type == "FINAL_ANSWER":
            return delegation.mailed_answer(line, mail)
        if mail.type in ("NEW_TASK", "MESSAGE"):
            return self._instructions.mail(line, mail)
        return unknown_record(f"{line.type}/{mail.type}", line.payload, line.place)

    def _call(self, line: Line) -> Items:
        self._last_reply, self._last_call = None, f"{line.payload.get('name')} {line.payload.get('input')}"
        yield from self._model_replied(line)
        for item in self._calls.called(line, self._replied_under):
            yield item
            yield from self._delegation.called(item) if isinstance(item, Called) else ()

    def _output(self, line: Line) -> Items:
        yield from self._instructions.apply_goal(line)
        if line.payload.get("name") == "goal_objective":  # A reminder of the goal, which no call asked for.
            return
        made = self._calls.open.get(line.payload["call_id"])
        yield from self._calls.answered(line)
        if made and tools.is_agent_tool(made.call.tool, made.call.arguments):
            yield from self._delegation.returned(line, made.call, decoded(text_of(line.payload["output"])))
        elif made and made.call.tool == "request_user_input":
            output = decoded(text_of(line.payload["output"]))
            yield from self._instructions.answers(line, made.call.record, made.call.arguments, output)

    def _tool_item(self, line: Line) -> Items:
        if line.item.get("source") == "user_shell":
            yield from self._instructions.shell_command(line)
            return
        reviewer = self._delegation.review.placeholder_task if self._delegation.review else None
        for item in self._calls.item(line):
            # The parent repeats what its reviewer does.
            yield Relayed(reviewer, item) if reviewer and isinstance(item, Item) else item
            if isinstance(item, Called) and line.item.get("type") == "CollabAgentToolCall":
                yield from self._delegation.within_a_script(line, item)

    def _activity(self, line: Line) -> Items:
        made = self._calls.open.get(delegation.call_in_activity(line))
        return self._delegation.activity(line, made.call if made else None)


def _in_both_layouts(event: str, handler: Callable[[Line], Items]) -> dict[str, Callable[[Line], Items]]:
    item = event.title().replace("_", "")
    return {f"event_msg/{event}": handler, f"event_msg/item_completed/{item}": handler}
