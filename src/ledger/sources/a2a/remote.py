"""The state of a remote agent's task: which messages it was sent, which it ran, and what it answered."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ledger.events import (
    Definition,
    Envelope,
    Event,
    ResultReturned,
    SourceDamaged,
    Status,
    TaskDescribed,
    TaskEnded,
    TaskRevised,
    TaskSpawned,
    TaskStarted,
    event_id,
)
from ledger.sources.a2a.callers import RUNTIME, Caller, RecordedCaller, unknown_revision
from ledger.sources.a2a.clock import Timestamp
from ledger.sources.a2a.extension import Delegation
from ledger.sources.a2a.servers import Server
from ledger.sources.a2a.wire import Message, Update, artifact_text
from ledger.sources.content_ids import content_id
from ledger.sources.reader import Recorded, Redact
from ledger.sources.records import Record, as_name

ENDINGS: dict[str | None, Status] = {
    "completed": "completed",
    "failed": "failed",
    "rejected": "failed",
    "canceled": "interrupted",
}
_QUESTIONS = ("input-required", "auth-required")
# The places of events that come from one step.
_RECALLED, _SENT, _DESCRIBED, _ANSWERED, _ENDED = range(5)


@dataclass(frozen=True)
class Sent:
    """A caller's message, as it was seen on its way or, failing that, in a task's history."""

    message: Message
    at: Timestamp
    trace_id: str | None = None
    index_in_history: int | None = None


class RemoteTask:
    """One task on an A2A server. Its methods take what was observed, and yield the events."""

    def __init__(self, task: str, caller: Caller, recorded: Recorded, redact: Redact) -> None:
        self.id, self.caller = task, caller
        self._recorded, self._redact = recorded, redact
        self.artifacts: dict[str, list[Record]] | None = None
        """As of the last snapshot or pause, until the end. None if the task's beginning was not seen."""
        self.answer_unseen = False
        self._messages: dict[str, Sent] = {}
        self._ran: Sent | None = None
        self._status: tuple[str | None, str | None] = (None, None)
        self._awaited: Sent | None = None
        self._reopened_by = ""
        self._report = Delegation()

    @property
    def instructed(self) -> bool:
        return bool(self._messages)

    def begin(
        self, server: Server, source_id: str, context: str | None, opening: Sent | None, at: Timestamp
    ) -> Iterator[Event]:
        at = opening.at if opening else at
        yield from self.caller.start_events(at)
        yield TaskStarted(
            **self._header("task.started") | at.opening_header(),
            parent=self.caller.task,
            agent=server.name,
            runtime=RUNTIME,
            host=as_name(server.address),
            source_id=as_name(source_id),
            conversation=as_name(context),
            trace_id=opening.trace_id if opening else None,
        )
        if server.description:
            header = self._header("task.described", "card") | at.header(_DESCRIBED)
            yield TaskDescribed(**header, definition=Definition(description=server.description))

    def open(self, opening: Sent, agent: str | None) -> Iterator[Event]:
        """Yield the spawn, from the message that created the task. That message certainly ran."""
        terms = opening.message.terms
        yield TaskSpawned(
            **self.caller.header(opening.at, _SENT),
            id=event_id(self.id, "task.spawned"),
            child=self.id,
            agent=agent,
            parent_revision=self.caller.revision(terms),
            context=terms.context,
            authority=terms.authority,
        )
        yield from self.confirm(opening)

    def expect(self, sent: Sent) -> None:
        """Note the message that a paused task will run next. A working task may never run it."""
        if not self._awaited and (self._status[0] in _QUESTIONS or self._status[0] in ENDINGS):
            self._awaited = sent

    def withdraw(self, sent: Sent) -> None:
        if self._awaited is sent:
            self._awaited = None

    def instruct(self, sent: Sent) -> Iterator[Event]:
        """Yield the revision for a message that the server accepted, whether or not the agent runs it."""
        message, index = sent.message, sent.index_in_history
        if message.id in self._messages:
            return
        follow_up, self._messages[message.id] = self.instructed, sent
        place = (_SENT,) if index is None else (_RECALLED, index)
        # A history does not say when a label was first used, so it gives the caller no revision.
        yield from self.caller.start_events(sent.at, message.terms if index is None else None)
        yield TaskRevised(
            **self._header("task.revised", message.id) | sent.at.header(*place, fingerprinted=message.text),
            instructions=message.text,
            author="agent" if isinstance(self.caller, RecordedCaller) else None,
            parent_revision=self.caller.revision(message.terms),
        )
        if follow_up and (message.terms.context or message.terms.authority):
            header = self._header("task.described", "follow-up", message.id) | sent.at.header(*place, 1)
            yield TaskDescribed(**header, context=message.terms.context, authority=message.terms.authority)
        yield from self._terms_error(message.terms_error, sent.at)

    def confirm(self, sent: Sent) -> Iterator[Event]:
        yield from self.instruct(sent)
        sent = self._messages[sent.message.id]
        if not self._ran or _place(sent) > _place(self._ran):
            self._ran = sent

    def sent(self, message: str) -> Sent | None:
        return self._messages.get(message)

    def take_report(self, terms: Delegation, terms_error: str | None, at: Timestamp) -> Iterator[Event]:
        """Record the agent's own report of its context and authority."""
        if terms != Delegation():
            self._report = terms
        if terms.context or terms.authority:
            report = terms.model_dump(mode="json", include={"context", "authority", "message"})
            said = self._content_id(report, "task.described", "report")
            header = self._header("task.described", "report", said) | at.header(_DESCRIBED)
            yield TaskDescribed(**header, context=terms.context, effective=terms.authority)
        yield from self._terms_error(terms_error, at)

    def apply_status(
        self, update: Update, artifacts: dict[str, list[Record]] | None, at: Timestamp, *, whole: bool
    ) -> Iterator[Event]:
        """Apply a status.

        `artifacts` is None if the reply omits them; `whole` is False if parts are missing.
        """
        state, note = update.state, update.note
        yield from self._resume(update)
        if state in _QUESTIONS:
            if note or artifacts:
                text = note.text if note else artifact_text(artifacts or {})
                name = note.id if note else self._content_id(text, "result.returned")
                yield self.answer(text, at, name, complete=False, final=False)
        elif state in ENDINGS:
            done, said = state == "completed", note.text if note else None
            if artifacts is not None or self._status[0] not in ENDINGS:
                self.answer_unseen = artifacts is None
            if artifacts:
                name = f"{'whole' if whole else 'fragment'}:{self._reopened_by}"
                yield self.answer(artifact_text(artifacts), at, name, complete=done and whole)
            elif done and said is not None and artifacts is not None:
                yield self.answer(said, at, f"whole:{self._reopened_by}", complete=True)
            yield self.end(ENDINGS[state], at, said if done else ": ".join(filter(None, (state, said))))
        self._status = (state, note.id if note else None)

    def answer(
        self, text: str, at: Timestamp, name: str, *, complete: bool | None, final: bool = True
    ) -> ResultReturned:
        ran, reported = self._report.message or (self._ran and self._ran.message.id), self._report.revision
        return ResultReturned(
            **self._header("result.returned", name) | at.header(_ANSWERED, fingerprinted=text),
            text=text if reported is None else None,
            envelope=None if reported is None else Envelope(assessment=text, revision=reported),
            complete=complete,
            revision=event_id(self.id, "task.revised", ran) if ran else unknown_revision(self.id),
            # Only a recorder says what its model saw, and it need not say so of a question that it answers.
            delivery_tracked=final and isinstance(self.caller, RecordedCaller),
        )

    def end(self, status: Status, at: Timestamp, reason: str | None = None) -> TaskEnded:
        header = self._header("task.ended", self._reopened_by) | at.header(_ENDED)
        return TaskEnded(**header, status=status, reason=reason)

    def _resume(self, update: Update) -> Iterator[Event]:
        """Confirm the awaited message when a paused task moves on, unless the task's history lacks it."""
        awaited = self._awaited
        if not awaited or update.state == "canceled":
            return
        shown = {message.id for message in update.history}
        moved = (update.state, update.note.id if update.note else None) != self._status
        ended = self._status[0] in ENDINGS
        denied = bool(shown & self._messages.keys()) and awaited.message.id not in shown
        if (moved and not denied) or (ended and awaited.message.id in shown):
            self._awaited = None
            if ended:  # Against the specification, some servers go on with a finished task.
                self._reopened_by = awaited.message.id
            yield from self.confirm(awaited)

    def _terms_error(self, terms_error: str | None, at: Timestamp) -> Iterator[Event]:
        if terms_error:
            header = self._header("source.damaged", terms_error) | at.header(_DESCRIBED)
            yield SourceDamaged(**header, reason=f"the delegation extension: {terms_error}")

    def _content_id(self, content: object, kind: str, *record: str) -> str:
        return content_id(
            content, self._redact, lambda id: self._recorded(event_id(self.id, kind, *record, id))
        )

    def _header(self, kind: str, *record: str) -> dict[str, Any]:
        return {"task": self.id, "id": event_id(self.id, kind, *record)}


def _place(sent: Sent) -> tuple[int, bool, int]:
    return sent.at.tick, sent.index_in_history is None, sent.index_in_history or 0
