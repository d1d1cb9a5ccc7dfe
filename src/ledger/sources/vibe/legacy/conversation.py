"""Turns the messages of a Vibe 2.x session into items."""

import ast
import re
from collections.abc import Container, Sequence
from pathlib import Path

from ledger.sources.reader import Problem, Unrecognised
from ledger.sources.records import Record, guarded
from ledger.sources.transcript.items import (
    Answered,
    Called,
    Described,
    Instructed,
    Items,
    ModelCalled,
    Reported,
    Returned,
    TurnEnded,
)
from ledger.sources.transcript.unknown import unknown_record
from ledger.sources.vibe.agent_files import define
from ledger.sources.vibe.legacy.delegation import BRIEF, END, Delegation
from ledger.sources.vibe.legacy.outcomes import CANCELLED, outcome_of, report_in
from ledger.sources.vibe.legacy.transcript import Line, Transcript
from ledger.sources.vibe.tools import QUESTION, answers_as_text, model_name, parse_arguments

_SHELL_COMMAND = re.compile(r"Manual `!` command result from the user\.[^`]*Command: `(.*?)`\n", re.S)
_ANSWERS = re.compile(r"answers: (\[.*\])\n")
# Early releases insert this assistant message between a cancelled call and the next user message.
_FILLER = "Understood."


class Conversation:
    """The parser of one session's `messages.jsonl`."""

    def __init__(
        self,
        session: Transcript,
        agent_files: Sequence[Path],
        *,
        is_child: bool = False,
        copied: Container[str] = (),
        withheld: Container[str] = (),
    ) -> None:
        """`copied` are the messages that belong to another session, `withheld` the tools a child lacks."""
        self._session = session
        self._agent_files = agent_files
        self._is_child = is_child
        self._copied = copied
        self._withheld = withheld

        self._instruction: str | None = None
        self._calls: dict[str, Called | None] = {}
        """By the model's id. None for a call that was copied."""
        self._reports = 0
        """How many reports wait for the next model call."""
        self._just_cancelled = False

    def read(self) -> Items:
        for line in self._session.lines:
            yield from guarded(line.place.path, line.place.line, self._read_line, line)

    def _read_line(self, line: Line) -> Items:
        after_cancel, self._just_cancelled = self._just_cancelled, line.text.startswith(CANCELLED)
        match line.record["role"]:
            case "tool":
                yield from self._result(line)
            case _ if line.id in self._copied:
                self._calls |= dict.fromkeys(call["id"] for call in line.record.get("tool_calls") or ())
            case "user" if command := _SHELL_COMMAND.match(line.text):
                yield self._instructed(line.id, line, f"! {command[1]}")
            case "user" | "assistant" if line.record.get("injected"):
                pass  # Summaries and warnings from Vibe itself are neither instructions nor answers.
            case "user":
                yield from self._revised(line)
            case "assistant":
                if not (after_cancel and line.text == _FILLER):
                    yield from self._reply(line)
            case other:
                yield from unknown_record(f"message from {other}", line.record, line.place)

    def _revised(self, line: Line) -> Items:
        said = self._instructed(
            BRIEF if self._is_child and not self._instruction else line.id, line, line.text
        )
        said.author = "agent" if self._is_child else "human"
        yield said
        if line.record.get("images"):
            yield Unrecognised("attachment image")

    def _instructed(self, record: str, line: Line, text: str) -> Instructed:
        self._instruction = record
        return Instructed(record, line.place, [line.text], text=text or None, author="human")

    def _reply(self, line: Line) -> Items:
        self._reports = 0
        yield ModelCalled("", line.place, under=self._instruction)
        calls = line.record.get("tool_calls") or ()
        for index, call in enumerate(calls):
            yield from guarded(line.place.path, line.place.line, self._called, line, index, call)
        # A child's answer is the report in its parent's log.
        if not calls and not self._is_child:
            if line.text:
                yield Answered(
                    line.id, line.place.then(1), [line.text], text=line.text, under=self._instruction
                )
            yield TurnEnded(line.id, line.place.then(2), status="completed")

    def _called(self, line: Line, index: int, record: Record) -> Items:
        name, raw = record["function"]["name"], record["function"].get("arguments")
        call = self._calls[record["id"]] = Called(
            f"{line.id}:{index}",  # Unique in the session, which the model's own id need not be.
            line.place.then(1, index),
            [name, raw],
            tool=model_name(name),
            arguments=parse_arguments(raw) if raw else None,
            under=self._instruction,
        )
        yield call
        if name == "task" and (delegation := Delegation(self._session, record["id"], call)).has_log:
            yield delegation.spawned()

    def _result(self, line: Line) -> Items:
        given_id = line.record["tool_call_id"]
        if given_id not in self._calls:
            if not self._session.diagnostics:  # Otherwise the call is on a line that is already reported.
                yield Problem(line.place.path, line.place.line, "the result of a call that is not in the log")
            return
        if not (call := self._calls.pop(given_id)):
            return
        outcome, decided_by = outcome_of(line, withheld=call.tool in self._withheld)
        yield Returned(
            call.record,
            line.place,
            [line.text],
            call=call.record,
            outcome=outcome,
            decided_by=decided_by,
            output=line.text if outcome == "ok" else None,
            error=None if outcome == "ok" else line.text,
        )
        if call.tool == "task":
            yield from self._child_ended(Delegation(self._session, given_id, call), line)
        elif call.tool == QUESTION and (given := _ANSWERS.match(line.text)) and given[1] != "[]":
            yield self._instructed(
                f"answers {call.record}", line, answers_as_text(ast.literal_eval(given[1]))
            )
        if self._just_cancelled and not self._calls and not self._is_child:
            yield TurnEnded(call.record, line.place.then(1), status="interrupted")

    def _child_ended(self, delegation: Delegation, line: Line) -> Items:
        if not (report := report_in(line)):
            if delegation.has_log and self._just_cancelled:
                yield delegation.interrupted(line.place)
            return
        if not delegation.has_log:
            # Only the report proves that such a child ran: the call might have been refused.
            yield delegation.spawned()
            yield from delegation.unlogged_start()
        yield from delegation.reported(report, line.place)
        if report.text:
            child, rank = delegation.child, (0, self._reports)
            self._reports += 1
            yield Reported(child, line.place, child=child, text=report.text, answer=END, rank=rank)
        if not delegation.has_log and (role := delegation.agent):
            for item in define(
                self._agent_files, role, session=self._session.folder, project=self._session.project
            ):
                yield delegation.of_child(item) if isinstance(item, Described) else item
