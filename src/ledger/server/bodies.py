"""Reads request bodies within a limit for each and a budget for all, both after decompression."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from fastapi import Request
from starlette.requests import ClientDisconnect

from ledger.server.refusals import Refusal, busy

_MAX_OPEN_BODIES = 256
_UPLOAD_TIMEOUT = 120
_PIECE_BYTES = 256 * 1024
_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}


class BodyReader:
    """Reads the bodies of all requests, and accounts for the memory that they hold."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._budget = 2 * limit
        self._open = 0

    @asynccontextmanager
    async def held(self, request: Request) -> AsyncIterator[bytes]:
        """Read a request's body, which counts against the budget until the block ends."""
        if self._open >= _MAX_OPEN_BODIES:
            raise busy("too many requests are waiting")
        self._open += 1
        pieces, size = [], 0
        try:
            async with asyncio.timeout(_UPLOAD_TIMEOUT):
                async for piece in self._pieces(request):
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
        inflater = None if encoding in ("", "identity") else _Inflater(encoding)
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


class _Inflater:
    """A streaming decompressor for gzip and deflate."""

    def __init__(self, encoding: str) -> None:
        if encoding not in _WINDOW_BITS:
            cause = f"the content encoding {encoding!r:.40} is not supported; use gzip or none"
            raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, cause)
        self._encoding = encoding
        self._member = zlib.decompressobj(_WINDOW_BITS[encoding])

    def inflate(self, data: bytes) -> Iterator[bytes]:
        """Decompress in small pieces, since a few bytes can expand to gigabytes."""
        while data:
            if self._member.eof:  # A gzip stream may have several members.
                self._member = zlib.decompressobj(_WINDOW_BITS[self._encoding])
            try:
                yield self._member.decompress(data, _PIECE_BYTES)
            except zlib.error:
                raise Refusal(HTTPStatus.BAD_REQUEST, f"the body is not valid {self._encoding}") from None
            data = self._member.unused_data if self._member.eof else self._member.unconsumed_tail

    def finish(self) -> None:
        if not self._member.eof:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"the {self._encoding} body is cut short")
