"""A real a2a-sdk server on loopback, with the documented capture in front of it."""

import asyncio
import socket
from contextlib import asynccontextmanager
from uuid import uuid4

import uvicorn
from a2a import plugins
from a2a.client import ClientConfig, create_client
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Message, Part, SendMessageRequest, Task
from starlette.applications import Starlette

from ledger import Authority
from ledger.a2a import declare, declared, report
from support.manual import blocks


class Agent(AgentExecutor):
    """The first word of a message says what to do."""

    def __init__(self):
        self.go_on, self.terms = asyncio.Event(), []

    async def execute(self, context, event_queue):
        text = context.get_user_input()
        self.terms.append(declared(context))
        if text.startswith("Ping"):
            reply = Message(message_id=str(uuid4()), role="ROLE_AGENT", parts=[Part(text="Pong")])
            return await event_queue.enqueue_event(reply)
        if not context.current_task:
            status = {"state": "TASK_STATE_SUBMITTED"}
            task = Task(id=context.task_id, context_id=context.context_id, status=status)
            task.history.append(context.message)
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        if text.startswith("Ask"):
            return await updater.requires_input(updater.new_agent_message([Part(text="Which?")]))
        if text.startswith("Confess"):
            report(context, context="inherited", authority=Authority(effects=["read", "write"]))
        await updater.add_artifact([Part(text="Did: ")], "a")
        if text.startswith("Wait"):
            await self.go_on.wait()
        await updater.add_artifact([Part(text=text)], "a", append=True, last_chunk=True)
        return await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@asynccontextmanager
async def connected(
    wire, *, client=None, server=None, binding="JSONRPC", version="1.0", streaming=True, watcher=None
):
    """Yields a client and the agent that it talks to, each with its own plugin, if any."""
    listener, agent, tap = socket.create_server(("127.0.0.1", 0)), Agent(), {}
    exec(blocks("docs/guides/a2a.md", "python")[1], tap)
    agent.url = url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    card = AgentCard(
        name="reviewer",
        supported_interfaces=[{"url": url, "protocol_binding": binding, "protocol_version": version}],
        capabilities={"streaming": True},
    )
    on_server = plugins.sequential(*filter(None, [server, watcher]))
    handler = DefaultRequestHandler(agent, InMemoryTaskStore(), card, plugins=on_server)
    old = {"enable_v0_3_compat": version == "0.3"}
    routes = (
        create_jsonrpc_routes(handler, "/", **old)
        if binding == "JSONRPC"
        else create_rest_routes(handler, **old)
    )
    before = plugins.get_global()
    with wire.open("a") as file:
        app = tap["capture"](Starlette(routes=create_agent_card_routes(card) + routes), file)
        running = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="off"))
        serving = asyncio.create_task(running.serve([listener]))
        try:
            plugins.set_global(plugins.sequential(*filter(None, [client])))
            config = ClientConfig(streaming=streaming, supported_protocol_bindings=[binding])
            async with asyncio.timeout(60), await create_client(url, config) as made:
                yield made, agent
        finally:
            plugins.set_global(before)
            agent.go_on.set()
            running.should_exit = True
            await serving


def request(text, *, terms=None, configuration=None, **fields):
    message = Message(message_id=str(uuid4()), role="ROLE_USER", parts=[Part(text=text)], **fields)
    return SendMessageRequest(
        message=declare(message, **terms) if terms else message, configuration=configuration
    )


async def send(client, text, call=None, **options):
    return [reply async for reply in client.send_message(request(text, **options), context=call)]
