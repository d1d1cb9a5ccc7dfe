"""Tells the work behind a request when its client has left."""

import asyncio
from contextvars import ContextVar

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ledger.server.refusals import STOPPING, outcome_unknown

_left: ContextVar[asyncio.Event] = ContextVar("client_left")


async def client_left() -> None:
    """Returns when the current request's client has closed its connection. Outside HTTP, it never does."""
    await _left.get(asyncio.Event()).wait()


class WatchingDisconnects:
    """ASGI middleware that listens for the disconnect while the application works on a request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = _Request(receive, send, has_body=_has_body(scope))
        _left.set(request.left)
        try:
            await self._app(scope, request.receive, request.send)
        except asyncio.CancelledError:  # The server is stopping, and the client is slow to send or to read.
            if not request.is_answered:
                await _refuse(scope, receive, send)
        finally:
            request.close()


class _Request:
    """One request's messages. Its body is left to the application, which alone decides whether to take it."""

    def __init__(self, receive: Receive, send: Send, *, has_body: bool) -> None:
        self._receive, self._send = receive, send
        self.left, self.is_answered = asyncio.Event(), False
        self._unread: list[Message] = []
        self._watching: asyncio.Task[None] | None = None
        if not has_body:
            self._unread.append({"type": "http.request"})
            self._watching = asyncio.create_task(self._watch())

    async def receive(self) -> Message:
        if self._unread:
            return self._unread.pop()
        if self._watching:
            await self.left.wait()
            return {"type": "http.disconnect"}
        message = await self._receive()
        if not message.get("more_body"):
            self._watching = asyncio.create_task(self._watch())
        return message

    async def send(self, message: Message) -> None:
        self.is_answered = True
        await self._send(message)

    def close(self) -> None:
        if self._watching:
            self._watching.cancel()

    async def _watch(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        if not self.is_answered:  # The server also reports the end of the response as a disconnect.
            self.left.set()


def _has_body(scope: Scope) -> bool:
    headers = dict(scope["headers"])
    return b"transfer-encoding" in headers or bool(int(headers.get(b"content-length", 0)))


async def _refuse(scope: Scope, receive: Receive, send: Send) -> None:
    refusal = outcome_unknown(STOPPING)
    await PlainTextResponse(str(refusal), refusal.status, refusal.headers)(scope, receive, send)
