"""A lead delegates over A2A, the human changes the requirement, and the remote answer comes late.

Needs `a2a-sdk[http-server]`. Run it, then look with `ledger tasks` and `ledger trace`.
"""

import asyncio
import socket
from uuid import uuid4

import uvicorn
from a2a import plugins
from a2a.client import create_client
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Message, Part, SendMessageRequest, Task
from starlette.applications import Starlette

from ledger import READ_ONLY, LateResult, Ledger
from ledger.a2a import EXTENSION, LedgerPlugin, declare, declared, report


class Reviewer(AgentExecutor):
    async def execute(self, context, event_queue):
        terms = declared(context)
        print(f"The reviewer works under revision {terms.revision}, with {terms.context.choice} context.")
        report(context, authority=terms.authority)
        task = Task(id=context.task_id, context_id=context.context_id, history=[context.message])
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([Part(text="Commas are handled.")])
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


async def delegate(ledger, plugin, card):
    async with await create_client(card) as client, ledger.task("lead", "The input has commas.") as lead:
        message = Message(message_id=str(uuid4()), role="ROLE_USER", parts=[Part(text="Check the parser.")])
        declare(message, context="fresh", authority=READ_ONLY)
        replies = [reply async for reply in client.send_message(SendMessageRequest(message=message))]

        lead.revise("Change: the input has semicolons.")
        result = plugin.result(replies[-1])
        try:
            lead.accept(result)
        except LateResult as refusal:
            print(refusal)
            lead.reconcile(result, "superseded", reason="It checked commas.")


async def main(ledger):
    plugin = LedgerPlugin(ledger)
    plugins.set_global(plugins.sequential(plugin))

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    card = AgentCard(
        name="reviewer",
        description="Reviews parsers.",
        version="1",
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[{"id": "review", "name": "Review", "description": "Review a file.", "tags": ["code"]}],
        supported_interfaces=[{"url": url, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}],
        capabilities={"streaming": True, "extensions": [{"uri": EXTENSION}]},
    )
    routes = create_jsonrpc_routes(DefaultRequestHandler(Reviewer(), InMemoryTaskStore(), card), "/")
    server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_level="warning"))
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await delegate(ledger, plugin, card)
    finally:
        server.should_exit = True
        await serving


if __name__ == "__main__":
    with Ledger.open() as opened:
        asyncio.run(main(opened))
