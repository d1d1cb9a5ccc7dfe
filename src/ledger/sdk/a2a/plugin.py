"""The a2a-sdk plugin. It hands each hook's objects, as JSON, to the code that reads captures."""

import asyncio
from collections.abc import Iterator, Mapping
from copy import deepcopy
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from a2a import plugins
from a2a.client.service_parameters import with_a2a_extensions
from a2a.server.agent_execution import RequestContext
from a2a.server.events.event_queue import Event as AgentEvent
from a2a.types import AgentCard, TaskArtifactUpdateEvent
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message as Payload

from ledger.errors import InvalidEvent, InvalidSettings
from ledger.events import Event, Outcome
from ledger.sdk.a2a import terms
from ledger.sdk.a2a.results import Reply, latest_result
from ledger.sdk.a2a.writer import EventWriter, Step
from ledger.sdk.calls import describe
from ledger.sdk.current import innermost
from ledger.sdk.judging import Result
from ledger.sources.a2a.callers import InferredCaller
from ledger.sources.a2a.clock import Clock, Timestamp
from ledger.sources.a2a.extension import URI
from ledger.sources.a2a.servers import Server, server_of
from ledger.sources.a2a.traffic import Exchange, Traffic
from ledger.sources.a2a.wire import Method, read_request

if TYPE_CHECKING:
    from ledger.api.ledger import Ledger

_METHODS: dict[str, Method] = {
    "send_message": "SendMessage",
    "send_message_streaming": "SendMessage",
    "get_task": "GetTask",
    "cancel_task": "CancelTask",
    "subscribe": "SubscribeToTask",
    "list_tasks": "ListTasks",
}
_CALL = "ledger.a2a.call"
_MAX_TRACKED_TASKS = 10_000


class LedgerPlugin(plugins.CompletePlugin, plugins.ExecutionPlugin, plugins.TaskObserverPlugin):
    """Records the delegations of every a2a-sdk client and request handler that is given this plugin."""

    name = "ledger"

    def __init__(self, ledger: "Ledger") -> None:
        if ledger._remote:
            raise InvalidSettings(
                "the A2A plugin reads the log, so it needs a folder or PostgreSQL, not a server"
            )
        self._ledger, writer = ledger, EventWriter(ledger._recorder, ledger._open_log)
        self._as_client, self._as_server = _Side(writer), _Side(writer)

    def result(self, reply: Reply, card: AgentCard | None = None) -> Result:
        """The newest answer of the task that a reply is about, for `receive`, `accept` and `reconcile`.

        `card` is needed only if two servers have used the same id.
        """
        with self._ledger._log.snapshot() as log:
            return latest_result(log, reply, card)

    async def before_client_request(self, request: plugins.ClientRequest) -> None:
        if not (method := _METHODS.get(request.method)):
            return
        headers, task = dict(request.context.service_parameters or {}), innermost()
        if method == "SendMessage":
            message = request.payload.message  # The client has made this copy for the call.
            if task:
                terms.attach(message, await asyncio.to_thread(terms.on_behalf_of, task), overrule=False)
            if URI in message.extensions:
                with_a2a_extensions([URI])(headers)
        tenant = request.payload.tenant or (request.interface and request.interface.tenant)
        server = server_of(MessageToDict(request.agent_card)).for_tenant(tenant or None)
        call = _Call(self._as_client, server, task.id if task else None)
        await call.record_request(method, request.payload, headers)
        # A copy, because concurrent calls may share one context.
        state = {**request.context.state, _CALL: call}
        request.context = request.context.model_copy(update={"state": state, "service_parameters": headers})

    async def after_client_request(self, response: plugins.ClientResponse) -> None:
        if call := response.context.state.get(_CALL):
            await call.record_reply(response, cancellation="interrupted")

    async def before_handler_run(self, request: plugins.ServerRequest) -> None:
        if not (method := _METHODS.get(request.method)):
            return
        card, state = MessageToDict(request.agent_card) if request.agent_card else {}, request.context.state
        server = server_of(card).for_tenant(request.context.tenant or request.payload.tenant)
        state[_CALL] = call = _Call(self._as_server, server)
        await call.record_request(method, request.payload, state.get("headers", {}))

    async def after_handler_run(self, response: plugins.ServerResponse) -> None:
        if call := response.context.state.get(_CALL):
            await call.record_reply(response, cancellation=None)  # A client that hangs up stops no task.

    async def on_execution_event(self, request_context: RequestContext, event: AgentEvent) -> None:
        if not isinstance(event, TaskArtifactUpdateEvent):
            terms.annotate_reply(request_context, event.metadata)

    async def on_task_event(self, info: plugins.TaskEventInfo) -> None:
        """Record a task's progress, which goes on when no request is open.

        Artifact chunks are skipped, since the next status has them.
        """
        call = info.context.state.get(_CALL)
        created = info.from_state is None
        if call and (created or not isinstance(info.event, TaskArtifactUpdateEvent)):
            await call.observe(info.task, created=created)


class _Side:
    """The state of the traffic as one side sees it, client or server."""

    def __init__(self, writer: EventWriter) -> None:
        self.writer, self.traffic = writer, Traffic(writer.recorded, writer.redact, _MAX_TRACKED_TASKS)
        self._clock = Clock()

    def now(self) -> Timestamp:
        return self._clock.stamp(datetime.now(UTC))


class _Call:
    """Records one request and its replies.

    Payloads are parsed inside the writer's steps, so that a failure is counted and does not fail the call.
    """

    def __init__(self, side: _Side, server: Server, parent: str | None = None) -> None:
        self._side, self._traffic, self._server = side, side.traffic, server
        self._caller = parent or InferredCaller(server, None).task
        self._exchange: Exchange | None = None

    async def record_request(self, method: Method, payload: Payload, headers: Mapping[str, str]) -> None:
        at, payload, headers = self._side.now(), deepcopy(payload), dict(headers)

        def step() -> Iterator[Event]:
            request = read_request(method, MessageToDict(payload), headers, self._traffic.redact)
            self._exchange = Exchange(self._server, request, at)
            return self._traffic.ask(self._exchange)

        await self._submit(step, payload, revises=method == "SendMessage")

    async def record_reply(
        self, response: plugins.ClientResponse | plugins.ServerResponse, *, cancellation: Outcome | None
    ) -> None:
        at, error, payload = self._side.now(), response.error, deepcopy(response.payload)

        def step() -> Iterator[Event]:
            if not (exchange := self._exchange):
                raise InvalidEvent("the request to this reply could not be read")
            if response.is_final:
                self._traffic.close(exchange)
            if payload is not None:
                yield from self._traffic.reply(exchange, MessageToDict(payload), at)
            elif isinstance(error, Exception):
                yield from self._traffic.fail(exchange, describe(error), at)
            elif error and cancellation and not exchange.answered:
                yield from self._traffic.fail(exchange, describe(error), at, cancellation)

        await self._submit(step, payload)

    async def observe(self, live: Payload, *, created: bool) -> None:
        """Record a task's state. Only its first write is sure to come with the request that caused it."""
        at, task = self._side.now(), deepcopy(live)
        unasked = Exchange(self._server, read_request("GetTask", {}, {}, self._traffic.redact), at)
        exchange = (created and self._exchange) or unasked
        await self._submit(lambda: self._traffic.reply(exchange, MessageToDict(task), at), task)

    async def _submit(self, step: Step, held: Payload | None, *, revises: bool = False) -> None:
        task = self._exchange and self._exchange.task
        size = held.ByteSize() if isinstance(held, Payload) else 0
        await self._side.writer.submit(
            step, concerning=task.id if task else self._caller, size=size, revises=revises
        )
