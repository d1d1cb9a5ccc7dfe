"""Turns A2A exchanges into events, for a capture and for the plugin alike. No I/O.

Every id derives from what is on the wire, so a client, its server and a capture of both find the same events.
An event may be yielded more than once; the first one counts.
"""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ledger.events import Event, Outcome, ToolCalled, ToolReturned, event_id, task_id
from ledger.redaction.markers import marker
from ledger.sources.a2a.callers import (
    RUNTIME,
    Caller,
    InferredCaller,
    RecordedCaller,
    declared_caller,
)
from ledger.sources.a2a.clock import Timestamp
from ledger.sources.a2a.remote import ENDINGS, RemoteTask, Sent
from ledger.sources.a2a.servers import Server
from ledger.sources.a2a.wire import Message, Request, Update, read_reply
from ledger.sources.reader import Recorded, Redact
from ledger.sources.records import Record


def remote_task_id(server: Server, task: str) -> str:
    return task_id(RUNTIME, server.address, "task", task)


@dataclass(eq=False)
class Exchange:
    """One request, with its reply or its stream."""

    server: Server
    request: Request
    at: Timestamp
    answered: bool = False
    task: RemoteTask | None = None
    # Two streams of one task repeat each other's chunks, so each assembles its own.
    artifacts: dict[str, list[Record]] = field(default_factory=dict)
    whole: bool = True

    def __post_init__(self) -> None:
        message = self.request.message
        self.sent = Sent(message, self.at, self.request.trace_id) if message else None


class Traffic:
    """The tasks that one observer has seen. With `memory`, only that many recent ones are kept."""

    def __init__(self, recorded: Recorded, redact: Redact, memory: int | None = None) -> None:
        self.tasks: OrderedDict[str, RemoteTask] = OrderedDict()
        self._recorded, self.redact, self._memory = recorded, redact, memory
        self._under_way: dict[tuple[str, str], Sent] = {}

    def ask(self, exchange: Exchange) -> Iterator[Event]:
        """Take a request. It gives few events: the server may refuse it, and has yet to name the task."""
        if not (sent := exchange.sent):
            return
        self._under_way[exchange.server.address, sent.message.id] = sent
        if task := self._addressed(exchange):
            task.expect(sent)
        if task or sent.message.context:
            yield from self._caller_of(exchange).start_events(exchange.at, sent.message.terms)

    def reply(self, exchange: Exchange, result: Record, at: Timestamp) -> Iterator[Event]:
        """Take a response, or one event of a stream."""
        for item in read_reply(exchange.request.method, result, self.redact):
            if isinstance(item, Update):
                yield from self._update(exchange, item, at)
            else:
                yield from self._message(exchange, item, at)
        if exchange.request.method == "CancelTask":
            yield from self._call(exchange, "ok", None, at)
        exchange.answered = True

    def fail(
        self, exchange: Exchange, error: str, at: Timestamp, outcome: Outcome = "error"
    ) -> Iterator[Event]:
        """Take an error. A refused message gives no revision and no spawn, only a failed call."""
        if exchange.sent and not exchange.answered and (task := self._addressed(exchange)):
            task.withdraw(exchange.sent)
        for secret in exchange.request.secrets:
            error = error.replace(secret, marker("credential"))
        yield from self._call(exchange, outcome, error, at)
        exchange.answered = True

    def close(self, exchange: Exchange) -> None:
        if exchange.sent:
            self._under_way.pop((exchange.server.address, exchange.sent.message.id), None)

    def _update(self, exchange: Exchange, update: Update, at: Timestamp) -> Iterator[Event]:
        own = remote_task_id(exchange.server, update.task)
        if exchange.task and exchange.task.id == own:  # A long stream may outlast its task's eviction.
            self.tasks.setdefault(own, exchange.task)
        history = self._history(exchange.server, self.tasks.get(own), update, at)
        yield from self._begin_task(exchange, own, update, history, at)
        self.tasks.move_to_end(own)
        task = self.tasks[own]

        for each in history:
            yield from task.confirm(each)
        if exchange.sent:
            yield from task.instruct(exchange.sent)
        yield from task.take_report(update.terms, update.terms_error, at)
        _assemble(exchange, task, update)
        if update.state:
            omitted = exchange.request.omits_artifacts and not update.artifacts
            yield from task.apply_status(
                update, None if omitted else exchange.artifacts, at, whole=exchange.whole
            )
            if exchange.whole and not omitted and (update.snapshot or update.state != "working"):
                task.artifacts = {} if update.state in ENDINGS else dict(exchange.artifacts)

    def _begin_task(
        self, exchange: Exchange, own: str, update: Update, history: list[Sent], at: Timestamp
    ) -> Iterator[Event]:
        """Begin a task that is new to this observer, with the message that created it if that is known."""
        server, sent = exchange.server, exchange.sent
        created = sent if sent and not sent.message.task and not exchange.task else None
        opening = created or (history[0] if history else None)
        if not (task := self.tasks.get(own)):
            task = self._remember(own, server, update.context, opening)
            yield from task.begin(server, update.task, update.context, opening, at)
            if opening:
                yield from task.open(opening, server.name)
            if created:
                task.artifacts = {}
        elif created and not task.instructed:
            yield from task.open(created, server.name)

    def _history(self, server: Server, task: RemoteTask | None, update: Update, at: Timestamp) -> list[Sent]:
        """The caller's messages in a history. One that was never seen is placed before the next that was."""
        found: list[Sent] = []
        tick = at.tick
        for index, message in reversed(list(enumerate(update.history))):
            if message.from_caller:
                seen = (task and task.sent(message.id)) or self._under_way.get((server.address, message.id))
                tick = seen.at.tick if seen else tick
                found.append(seen or Sent(message, replace(at, time=None, tick=tick), None, index))
        return found[::-1]

    def _message(self, exchange: Exchange, reply: Message, at: Timestamp) -> Iterator[Event]:
        server, sent, addressed = exchange.server, exchange.sent, exchange.request.task
        if not (task := exchange.task or self._addressed(exchange)):
            if sent and not addressed:
                yield from self._direct_answer(server, sent, reply, at)
                return
            task = self._remember(remote_task_id(server, addressed or ""), server, reply.context, None)
            yield from task.begin(server, addressed or "", reply.context, None, at)
        if sent:
            yield from task.instruct(sent) if exchange.task else task.confirm(sent)
        yield from task.take_report(reply.terms, reply.terms_error, at)
        yield task.answer(reply.text, at, reply.id, complete=None, final=False)

    def _direct_answer(self, server: Server, sent: Sent, reply: Message, at: Timestamp) -> Iterator[Event]:
        """Yield a whole task for a message that the server answered without creating one."""
        context = sent.message.context or reply.context
        task = self._remember(
            task_id(RUNTIME, server.address, "message", sent.message.id), server, context, sent
        )
        yield from task.begin(server, reply.id, context, sent, at)
        yield from task.open(sent, server.name)
        yield from task.take_report(reply.terms, reply.terms_error, at)
        yield task.answer(reply.text, at, reply.id, complete=True)
        yield task.end("completed", at)

    def _call(
        self, exchange: Exchange, outcome: Outcome, error: str | None, at: Timestamp
    ) -> Iterator[Event]:
        request, caller = exchange.request, self._caller_of(exchange)
        message = request.message
        # Only a message has an id that every observer sees, so other requests count once for each outcome.
        about = message.id if message else request.task or ""
        call = event_id(caller.task, "tool.called", exchange.server.address, request.method, about, outcome)
        arguments = {"task": request.task, "message": message and message.text}
        yield from caller.start_events(exchange.at)
        yield ToolCalled(
            **caller.header(exchange.at, 1),
            id=call,
            tool=request.method,
            effect="delegate",
            revision=caller.revision(message.terms) if message else None,
            arguments={name: value for name, value in arguments.items() if value is not None},
            targets=(exchange.server.address,),
        )
        returned = event_id(caller.task, "tool.returned", call)
        yield ToolReturned(**caller.header(at, 2), id=returned, call=call, outcome=outcome, error=error)

    def _addressed(self, exchange: Exchange) -> RemoteTask | None:
        task = exchange.request.task
        return self.tasks.get(remote_task_id(exchange.server, task)) if task else None

    def _caller_of(self, exchange: Exchange) -> Caller:
        if task := exchange.task or self._addressed(exchange):
            return task.caller
        message = exchange.request.message
        declared = declared_caller(message.terms, self._recorded) if message else None
        return declared or InferredCaller(exchange.server, message.context if message else None)

    def _remember(self, own: str, server: Server, context: str | None, opening: Sent | None) -> RemoteTask:
        """Start tracking a task. It has one parent, so a parent that is already recorded is kept."""
        caller: Caller = InferredCaller(server, context, opening.message.id if opening else None)
        if started := self._recorded(event_id(own, "task.started")):
            if started["parent"] != caller.task:
                caller = RecordedCaller(started["parent"])
        elif opening:
            caller = declared_caller(opening.message.terms, self._recorded) or caller
        task = self.tasks[own] = RemoteTask(own, caller, self._recorded, self.redact)
        if self._memory and len(self.tasks) > self._memory:
            self.tasks.popitem(last=False)
        return task


def _assemble(exchange: Exchange, task: RemoteTask, update: Update) -> None:
    if update.snapshot:
        exchange.artifacts, exchange.whole = {}, True
    elif exchange.task is not task:
        exchange.artifacts = dict(task.artifacts or {})
    exchange.task = task
    for name, parts in update.artifacts.items():
        if update.append and name not in exchange.artifacts and task.artifacts is None:
            exchange.whole = False
        exchange.artifacts[name] = [*exchange.artifacts.get(name, ()), *parts] if update.append else parts
