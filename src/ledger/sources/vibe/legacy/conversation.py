"""Turns a transcript's messages into events."""

from collections.abc import Container

from ledger.events import (
    ResultDelivered,
    ResultReturned,
    TaskEnded,
    TaskRevised,
    ToolCalled,
    ToolReturned,
)
from ledger.sources.reader import Problem, Reading, Unrecognised
from ledger.sources.records import Record, guarded, parse_json
from ledger.sources.vibe.agent_files import AgentFiles
from ledger.sources.vibe.legacy.delegation import BRIEF, END, Call, Delegation
from ledger.sources.vibe.legacy.outcomes import CANCELLED, outcome_of, report_in
from ledger.sources.vibe.legacy.transcript import Line, Transcript
from ledger.sources.vibe.task import Task
from ledger.sources.vibe.tools import describe_call

# Early releases put this in the model's mouth between a cancelled call and the next user message.
_FILLER = "Understood."


class Conversation:
    def __init__(
        self,
        session: Transcript,
        agent_files: AgentFiles,
        *,
        is_child: bool = False,
        copied: Container[str] = (),
        withheld: Container[str] = (),
    ) -> None:
        """`copied` are the messages that belong to another session, `withheld` the tools a child lacks."""
        self._session = session
        self._task = session.task
        self._agent_files = agent_files
        self._is_child = is_child
        self._copied = copied
        self._withheld = withheld

        self._instruction: str | None = None
        self._calls: dict[str, Call | None] = {}
        """By the model's id. None for a call that was copied."""
        self._undelivered: list[Task] = []
        self._just_cancelled = False

    def read(self) -> Reading:
        for line in self._session.lines:
            yield from guarded(line.place.path, line.place.line, self._read_line, line)

    def _read_line(self, line: Line) -> Reading:
        after_cancel, self._just_cancelled = self._just_cancelled, line.text.startswith(CANCELLED)
        match line.record["role"]:
            case "tool":
                yield from self._result(line)
            case _ if line.id in self._copied:
                self._calls |= dict.fromkeys(call["id"] for call in line.record.get("tool_calls") or ())
            case "user" | "assistant" if line.record.get("injected"):
                pass  # Summaries and warnings from Vibe itself are neither instructions nor answers.
            case "user":
                yield from self._revised(line)
            case "assistant":
                if not (after_cancel and line.text == _FILLER):
                    yield from self._reply(line)
            case other:
                yield Unrecognised(f"message from {other}")

    def _revised(self, line: Line) -> Reading:
        self._instruction = BRIEF if self._is_child and not self._instruction else line.id
        yield TaskRevised(
            **self._task.header("task.revised", self._instruction, line.place, line.text),
            instructions=line.text or None,
            instructions_state="readable" if line.text else "not_captured",
            author="agent" if self._is_child else "human",
        )
        if line.record.get("images"):
            yield Unrecognised("attachment image")

    def _reply(self, line: Line) -> Reading:
        task, revision = self._task, self._task.revision(self._instruction)
        children, self._undelivered = self._undelivered, []
        for index, child in enumerate(children):
            yield ResultDelivered(
                **task.header("result.delivered", child.id, line.place.then(0, index)),
                result=child.event("result.returned", END),
                revision=revision,
            )
        calls = line.record.get("tool_calls") or ()
        for index, call in enumerate(calls):
            yield from guarded(line.place.path, line.place.line, self._called, line, index, call)
        # A child's answer is the report in its parent's log.
        if not calls and not self._is_child:
            if line.text:
                header = task.header("result.returned", line.id, line.place.then(1), line.text)
                yield ResultReturned(**header, text=line.text, revision=revision)
            yield TaskEnded(**task.header("task.ended", line.id, line.place.then(2)), status="completed")

    def _called(self, line: Line, index: int, record: Record) -> Reading:
        name, raw = record["function"]["name"], record["function"].get("arguments")
        call = self._calls[record["id"]] = Call(
            id=record["id"],
            record=f"{line.id}:{index}",
            name=name,
            arguments=_parse_arguments(raw),
            place=line.place.then(1, index),
            revision=self._task.revision(self._instruction),
        )
        yield ToolCalled(
            **self._task.header("tool.called", call.record, call.place, name, raw),
            **describe_call(name, call.arguments),
            revision=call.revision,
        )
        if name == "task" and (delegation := Delegation(self._session, call)).has_log:
            yield from delegation.spawned()

    def _result(self, line: Line) -> Reading:
        if line.record["tool_call_id"] not in self._calls:
            if not self._session.remarks:  # Otherwise the call is on a line that is already reported.
                yield Problem(line.place.path, line.place.line, "the result of a call that is not in the log")
            return
        if not (call := self._calls.pop(line.record["tool_call_id"])):
            return
        outcome, decided_by = outcome_of(line, withheld=call.name in self._withheld)
        yield ToolReturned(
            **self._task.header("tool.returned", call.record, line.place, line.text),
            call=self._task.event("tool.called", call.record),
            outcome=outcome,
            decided_by=decided_by,
            output=line.text if outcome == "ok" else None,
            error=None if outcome == "ok" else line.text,
        )
        if call.name == "task":
            yield from self._child_ended(Delegation(self._session, call), line)
        if self._just_cancelled and not self._calls and not self._is_child:
            header = self._task.header("task.ended", call.record, line.place.then(1))
            yield TaskEnded(**header, status="interrupted")

    def _child_ended(self, delegation: Delegation, line: Line) -> Reading:
        if not (report := report_in(line)):
            if delegation.has_log and self._just_cancelled:
                yield from delegation.interrupted(line.place)
            return
        yield from delegation.reported(report, line.place)
        if report.text:
            self._undelivered.append(delegation.child)
        if not delegation.has_log:
            # Only the report proves that such a child ran: the call might have been refused.
            yield from delegation.spawned()
            yield from delegation.unlogged_start()
            if agent := delegation.agent:
                folder, project = self._session.folder, self._session.project
                yield from self._agent_files.describe(
                    delegation.child, agent, session=folder, project=project
                )


def _parse_arguments(raw: str | None) -> object:
    """A model can send arguments that are no JSON, and its call still counts."""
    try:
        return parse_json(raw) if raw else None
    except (ValueError, RecursionError):
        return raw
