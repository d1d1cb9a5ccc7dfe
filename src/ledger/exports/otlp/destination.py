"""Wraps the official OTLP exporters, which only log their failures, so that a failure raises."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import requests
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from ledger.errors import InvalidSettings, LedgerError

_PROTOCOLS = ("http/protobuf", "grpc")


class NotSent(LedgerError):
    """The destination did not take a batch."""


class Destination:
    """An OTLP endpoint. The OTEL_EXPORTER_OTLP_* variables set it up, unless arguments override them."""

    def __init__(self, endpoint: str | None = None, protocol: str | None = None) -> None:
        self.protocol = protocol or _setting("TRACES_PROTOCOL") or _setting("PROTOCOL") or _PROTOCOLS[0]
        if self.protocol not in _PROTOCOLS:
            raise InvalidSettings(f"the protocol is {self.protocol!r:.80}; use {' or '.join(_PROTOCOLS)}")
        self._refusal: str | None = None
        try:
            self.endpoint = self._resolve(endpoint)
            self._exporter = self._connect()
        except (ValueError, RuntimeError, OSError) as error:
            raise InvalidSettings(f"the OTLP exporter cannot be set up: {error}") from None

    def __str__(self) -> str:
        """The endpoint without its password or query, which may hold a key."""
        scheme, separator, rest = self.endpoint.partition("?")[0].rpartition("://")
        return scheme + separator + rest.rpartition("@")[2]

    def send(self, spans: Sequence[ReadableSpan]) -> None:
        self._refusal = None
        with _captured_warnings() as warnings:
            outcome = self._exporter.export(spans)
        if outcome is not SpanExportResult.SUCCESS or self._refusal:
            cause = self._refusal or _cause(warnings)
            raise NotSent(f"{self} did not take the spans: {cause:.400}")

    def close(self) -> None:
        self._exporter.shutdown()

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

    def _connect(self) -> SpanExporter:
        if self.protocol == "grpc":
            from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

            return over_grpc.OTLPSpanExporter(self.endpoint)
        from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

        session = requests.Session()
        session.hooks["response"].append(self._read_answer)
        return over_http.OTLPSpanExporter(self.endpoint, session=session)

    def _read_answer(self, response: requests.Response, **_: object) -> None:
        """Note a redirect or a partial rejection, both of which the exporter takes for success."""
        self._refusal = None
        if response.status_code >= 300:
            self._refusal = f"it answered {response.status_code} {response.reason}"
            return
        with suppress(DecodeError):
            partial = ExportTraceServiceResponse.FromString(response.content).partial_success
            if partial.rejected_spans:
                self._refusal = f"it rejected {partial.rejected_spans} of them: {partial.error_message}"


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "").strip()


def _cause(warnings: list[str]) -> str:
    """The cause of a failure, from the first warning. If that quotes a system error, only the error."""
    if not warnings:
        return "the exporter gave no reason"
    quoted = re.search(r"(?:\[Errno -?\d+\]|connect to remote host:) ([\w ]+)", warnings[0])
    return quoted[1] if quoted else re.sub(r", retrying in [\d.]+s", "", warnings[0])


class _WarningHandler(logging.Handler):
    """A logging handler that keeps the exporter's warnings."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def _captured_warnings() -> Iterator[list[str]]:
    handler, logger = _WarningHandler(), logging.getLogger("opentelemetry.exporter")
    logger.addHandler(handler)
    try:
        yield handler.messages
    finally:
        logger.removeHandler(handler)
