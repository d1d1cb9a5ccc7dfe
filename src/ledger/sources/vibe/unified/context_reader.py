"""Reads from the model's context what the history lacks: deliveries, programs and refused calls.

The context has no times. Each of its events is placed after the newest history entry that the context has
reached by then: a user's message that it repeats, or the effect of one of its calls.
"""

from collections import deque
from dataclasses import dataclass

from ledger.events import Outcome, Status
from ledger.sources.reader import Caveat
from ledger.sources.records import guarded
from ledger.sources.transcript.items import Called, Forgotten, Items, ModelCalled, Place, Reported, Returned
from ledger.sources.transcript.unknown import unknown_record
from ledger.sources.vibe.task import task_of
from ledger.sources.vibe.tools import PROGRAM, model_name
from ledger.sources.vibe.unified.context import Call, Message, ModelContext
from ledger.sources.vibe.unified.effect_ids import direct_effect, inner_effect, inner_effects
from ledger.sources.vibe.unified.history import START, Entry, Key, Phase
from ledger.sources.vibe.unified.notifications import notifications_in
from ledger.sources.vibe.unified.session import Session

_STATUS: dict[str, Status] = {"completed": "completed", "interrupted": "interrupted"}
_INTERRUPTED = '{"result":{"type":"error","error":{"name":"Interrupted"'


@dataclass(frozen=True)
class Origin:
    """The model's call behind an effect."""

    call: Call
    within: str | None = None
    """The record of the program, if `call` is one."""


class ContextReader:
    """Turns all of a session's model contexts into items, and finds the call behind each effect."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.origins: dict[str, Origin] = {}
        """By effect. Complete once `read` has been exhausted."""

    def read(self) -> Items:
        for context in self._session.contexts:
            yield from _Walk(self._session, context, self.origins).read()


class _Walk:
    """One pass over the messages of one context."""

    def __init__(self, session: Session, context: ModelContext, origins: dict[str, Origin]) -> None:
        self._folder = session.folder
        self._entries = session.history.entries
        self._messages = context.messages
        self._origins = origins

        compaction = self._entries.get(context.compaction or "")
        self._reached = compaction.key if compaction else START
        instructions = [entry for entry in self._entries.values() if entry.is_instruction]
        self._unseen = deque(entry for entry in instructions if entry.key > self._reached)
        self._revision = next((each.id for each in reversed(instructions) if each.key < self._reached), None)
        self._first = self._after_summary() if compaction else 0
        self._in_copy = not compaction and any(entry.is_copy for entry in self._entries.values())

        self._notices = 0
        """How many notifications wait for the next model call."""
        self._without_effect: dict[str, tuple[Call, Place]] = {}

    def read(self) -> Items:
        for position, message in enumerate(self._messages[self._first :], self._first):
            if message:
                yield from guarded(message.path, message.line, self._read_message, position, message)
            else:
                # The lost messages may hold the model call that delivered, or newer instructions.
                self._revision = None
                yield self._forget()
        yield self._forget()

    def _forget(self) -> Forgotten:
        self._notices = 0
        return Forgotten("", Place(self._folder))

    def _after_summary(self) -> int:
        """The index after the compaction's summary. Before it, the context only quotes old instructions."""
        summaries = (
            n for n, each in enumerate(self._messages, 1) if each and "<compaction_summary>" in each.text
        )
        return next(summaries, 0)

    def _read_message(self, position: int, message: Message) -> Items:
        if message.role == "user" and (instruction := self._instruction_in(message)):
            self._revision, self._in_copy = instruction.id, False
            self._reached = max(self._reached, instruction.key)
        elif self._in_copy:
            return
        elif message.role == "user":
            yield from self._notified(position, message)
        elif message.role == "assistant":
            yield from self._model_called(position, message)
            yield from self._read_calls(position, message)
        elif message.role == "tool":
            yield from self._read_result(position, message)
        else:
            place = _place(message, self._reached, position)
            yield from unknown_record(f"context message from {message.role}", {"text": message.text}, place)

    def _instruction_in(self, message: Message) -> Entry | None:
        """The history entry of a user message.

        Those from a parent or `vibe -p` have no id, and match by text.
        """
        if message.entry_id:
            entry = self._entries.get(message.entry_id)
        else:
            entry = next((each for each in self._unseen if each.text == message.text), None)
        while entry and self._unseen and self._unseen[0].key <= entry.key:
            self._unseen.popleft()
        return entry

    def _notified(self, position: int, message: Message) -> Items:
        for notice in notifications_in(message.parts):
            self._notices += 1
            yield Reported(
                notice.turn,
                _place(message, self._reached, position),
                [notice.answer],
                child=task_of(notice.child),
                text=notice.answer if notice.status == "completed" else None,
                status=_STATUS.get(notice.status, "failed"),
                answer=notice.turn,
                rank=(0, self._notices - 1),
            )

    def _model_called(self, position: int, reply: Message) -> Items:
        """Yield the model call that a reply proves. It included everything before the reply."""
        self._notices, place = 0, _place(reply, self._reached, position)
        yield ModelCalled("", place, under=self._revision) if self._revision else self._forget()

    def _read_calls(self, position: int, reply: Message) -> Items:
        effects = [self._claim_effects(call, position) for call in reply.calls]
        claimed = [effect for each in effects for effect in each]
        # A compaction keeps the last reply, whose effects then lie before it.
        before = min([self._reached, *(effect.previous_key for effect in claimed)])
        self._reached = max([self._reached, *(effect.key for effect in claimed)])
        for index, call in enumerate(reply.calls):
            place = _place(reply, before, position).then(1, index)
            if call.name == PROGRAM or not effects[index]:
                self._without_effect[call.id] = call, place
            if call.name == PROGRAM:
                yield from guarded(reply.path, reply.line, self._called, call, place)

    def _claim_effects(self, call: Call, position: int) -> list[Entry]:
        if call.name == PROGRAM:
            found = list(inner_effects(call, self._context_length(call, position), self._entries))
            origin = Origin(call, within=direct_effect(call))
        else:
            found = [effect for effect in (direct_effect(call),) if effect in self._entries]
            origin = Origin(call)
        self._origins.update(dict.fromkeys(found, origin))
        return [self._entries[effect] for effect in found]

    def _context_length(self, program: Call, position: int) -> int:
        """How many messages there were when the program began, with the system's and its own."""
        length = position + 2
        if position != self._first or not self._first:
            return length
        # The reply that a compaction kept began in the longer context before it.
        plausible = range(4 * len(self._entries) + 64)
        return next(
            (each for each in plausible if inner_effect(program, each, 0, 0) in self._entries), length
        )

    def _read_result(self, position: int, result: Message) -> Items:
        if result.answers not in self._without_effect:
            return
        call, called_at = self._without_effect.pop(result.answers)
        if call.name != PROGRAM:
            if not result.failed:
                yield Caveat(result.path, f"the history has no entry for the successful call {call.id}")
                return
            # Only now is it certain that the call was refused, and that no effect will follow.
            yield from self._called(call, called_at)
        outcome = _outcome(result)
        record = direct_effect(call)
        yield Returned(
            record,
            _place(result, self._reached, position),
            [outcome],  # A compaction may shorten the text, so only the outcome is fingerprinted.
            call=record,
            outcome=outcome,
            output=None if result.failed else result.text,
            error=result.text if result.failed else None,
        )

    def _called(self, call: Call, place: Place) -> Items:
        yield Called(
            direct_effect(call),
            place,
            [call.name, call.arguments],
            tool=model_name(call.name),
            arguments=call.arguments,
            under=self._revision,
        )


def _place(message: Message, after: Key, position: int) -> Place:
    return Place(message.path, message.line, None, (*after, Phase.CONTEXT, position))


def _outcome(result: Message) -> Outcome:
    if not result.failed:
        return "ok"
    return "interrupted" if result.text.startswith(_INTERRUPTED) else "error"
