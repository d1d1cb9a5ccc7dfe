"""Reads request bodies within a limit for each and a budget for all, both after decompression."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from http import HTTPStatus

from fastapi import Request
from starlette.requests import ClientDisconnect

from ledger.server.inflater import Inflater
from ledger.server.refusals import Refusal, busy

MAX_OPEN_BODIES = 256
_UPLOAD_TIMEOUT = 120


class BodyReader:
    """Reads the bodies of all requests, and accounts for the memory that they hold."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._budget = 2 * limit
        self._open = 0

    def held(self, request: Request) -> AbstractAsyncContextManager[bytes]:
        """Read a request's body, which counts against the budget until the block ends."""
        return self.held_from(self._pieces(request))

    @asynccontextmanager
    async def held_from(self, arriving: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        """Like `held`, for a body that comes in these pieces, already unpacked."""
        if self._open >= MAX_OPEN_BODIES:
            raise busy("too many requests are waiting")
        self._open += 1
        pieces, size = [], 0
        try:
            async with asyncio.timeout(_UPLOAD_TIMEOUT):
                async for piece in arriving:
                    self._check_size(size + len(piece))
                    if len(piece) > self._budget:
                        raise busy("too much is waiting to be stored")
                    self._budget -= len(piece)
                    size += len(piece)
                    pieces.append(piece)
            pieces = [b"".join(pieces)]
            yield pieces[0]
        except (TimeoutError, ClientDisconnect):
            raise Refusal(HTTPStatus.REQUEST_TIMEOUT, "the body did not arrive whole") from None
        finally:
            self._open -= 1
            self._budget += size

    async def _pieces(self, request: Request) -> AsyncIterator[bytes]:
        self._check_size(int(request.headers.get("content-length", 0)))
        encoding = request.headers.get("content-encoding", "").strip().lower()
        inflater = None if encoding in ("", "identity") else Inflater(encoding)
        received = 0
        async for chunk in request.stream():
            self._check_size(received := received + len(chunk))
            for piece in inflater.inflate(chunk) if inflater else (chunk,):
                yield piece
        if inflater and received:
            inflater.finish()

    def _check_size(self, size: int) -> None:
        if size > self.limit:
            raise Refusal(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"the body is larger than the limit of {self.limit >> 20} MiB, packed or unpacked",
            )
