"""The SDK's own client, connected to a real `ledger mcp`."""

import json
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from support.command import EXECUTABLE


class Connection:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def text(self, tool, *, fails=False, **arguments):
        reply = self._portal.call(self._client.call_tool, tool, arguments)
        (block,) = reply.content
        assert reply.is_error is fails, block.text
        return block.text

    def __call__(self, tool, **arguments):
        reply = json.loads(self.text(tool, **arguments))
        assert reply.pop("notice").startswith('Everything under a key "recorded" is quoted from the log.')
        return reply

    def refusal(self, tool, **arguments):
        return self(tool, fails=True, **arguments)["error"]

    def pages(self, tool, **arguments):
        following = {}
        while following is not None:
            text = self.text(tool, **arguments | following)
            assert len(text) <= 12_000
            yield (page := json.loads(text))
            following = page["next"]

    def all_items(self, tool, **arguments):
        return [item for page in self.pages(tool, **arguments) for item in page["items"]]


@contextmanager
def connected(cli, folder, *options):
    server = StdioServerParameters(
        command=str(EXECUTABLE), args=["mcp", *options], env=cli.environment, cwd=folder
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Connection(portal, client)
