"""Decompresses a request's body in small pieces, since a few bytes can expand to gigabytes."""

import zlib
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any

import zstandard

from ledger.server.refusals import Refusal

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "gzip": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    "deflate": zlib.decompressobj,
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
# So many packed bytes give at most 8 MiB.
_STEP_BYTES = {"gzip": 8192, "deflate": 8192, "zstd": 256}


class Inflater:
    """A streaming decompressor for one of HTTP's content encodings."""

    def __init__(self, encoding: str) -> None:
        if encoding not in _DECOMPRESSORS:
            cause = f"the content encoding {encoding!r:.40} is not supported; use gzip, zstd or none"
            raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, cause)
        self._encoding, self._member = encoding, _DECOMPRESSORS[encoding]()

    def inflate(self, data: bytes) -> Iterator[bytes]:
        step = _STEP_BYTES[self._encoding]
        for start in range(0, len(data), step):
            packed = data[start : start + step]
            while packed:
                if self._member.eof:  # A stream may have several members.
                    self._member = _DECOMPRESSORS[self._encoding]()
                try:
                    yield self._member.decompress(packed)
                except (zlib.error, zstandard.ZstdError):
                    raise Refusal(HTTPStatus.BAD_REQUEST, f"the body is not valid {self._encoding}") from None
                packed = self._member.unused_data

    def finish(self) -> None:
        if not self._member.eof:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"the {self._encoding} body is cut short")
