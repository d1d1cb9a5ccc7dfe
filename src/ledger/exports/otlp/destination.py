"""An OTLP endpoint, as the arguments and the standard variables name it."""

import logging
import os
from collections.abc import Sequence
from typing import Protocol
from urllib.parse import urlsplit

from opentelemetry.sdk.trace import ReadableSpan

from ledger.errors import InvalidSettings
from ledger.exports.otlp.answers import Answer, NotSent

_PROTOCOLS = ("http/protobuf", "grpc")

# The exporters log each failure, some with a traceback. `NotSent` tells of it once.
logging.getLogger("opentelemetry.exporter").addHandler(logging.NullHandler())


class _Client(Protocol):
    def send(self, spans: Sequence[ReadableSpan]) -> Answer: ...

    def close(self) -> None: ...


class Destination:
    """An OTLP endpoint. The OTEL_EXPORTER_OTLP_* variables set it up, unless arguments override them."""

    def __init__(self, endpoint: str | None = None, protocol: str | None = None) -> None:
        self.protocol = protocol or _setting("TRACES_PROTOCOL") or _setting("PROTOCOL") or _PROTOCOLS[0]
        if self.protocol not in _PROTOCOLS:
            raise InvalidSettings(f"the protocol is {self.protocol!r:.80}; use {' or '.join(_PROTOCOLS)}")
        try:
            self.endpoint = self._resolve(endpoint)
            self._client = self._connect()
        except (ValueError, RuntimeError, OSError) as error:
            raise InvalidSettings(f"the OTLP exporter cannot be set up: {error}") from None

    def __str__(self) -> str:
        """The endpoint without its password or query, which may hold a key."""
        scheme, separator, rest = self.endpoint.partition("?")[0].rpartition("://")
        return scheme + separator + rest.rpartition("@")[2]

    def send(self, spans: Sequence[ReadableSpan]) -> Answer:
        try:
            return self._client.send(spans)
        except NotSent as error:
            raise NotSent(f"{self} did not take the spans: {error}") from None

    def close(self) -> None:
        self._client.close()

    def _resolve(self, given: str | None) -> str:
        if not given and (exact := _setting("TRACES_ENDPOINT")):
            return exact
        base = given or _setting("ENDPOINT")
        if self.protocol == "grpc":
            return base or "http://localhost:4317"
        address = urlsplit(base or "http://localhost:4318")
        if address.scheme not in ("http", "https"):
            raise ValueError("the endpoint must begin with http:// or https://")
        path = address.path.rstrip("/")
        return address._replace(path=path if given and path else f"{path}/v1/traces").geturl()

    def _connect(self) -> _Client:
        if self.protocol == "grpc":
            from ledger.exports.otlp.over_grpc import GrpcClient

            return GrpcClient(self.endpoint)
        from ledger.exports.otlp.over_http import HttpClient

        return HttpClient(self.endpoint)


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "").strip()
