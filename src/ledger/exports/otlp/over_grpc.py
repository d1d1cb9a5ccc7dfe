"""Sends spans with the official OTLP/gRPC exporter, and reads the answers, which it discards."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.grpc.exporter import InvalidCompressionValueException
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan

from ledger.exports.otlp.answers import Answer, NotSent, one_line

# These codes also stand for quotas, so only the words tell that it is about size.
_SIZE_CODES = (grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.OUT_OF_RANGE)
_TOO_LARGE = re.compile(r"(message|request|payload|body).*(larger than|too (large|big)|exceeds.*size)", re.I)


class GrpcClient:
    """An OTLP/gRPC client. The exporter has the settings, and retries what OTLP says to retry."""

    def __init__(self, endpoint: str) -> None:
        self._stub = _Stub()
        try:
            self._exporter = _Exporter(endpoint, self._stub)
        except InvalidCompressionValueException as error:
            raise ValueError(str(error)) from None

    def send(self, spans: Sequence[ReadableSpan]) -> Answer:
        self._stub.outcome = NotSent("the exporter gave no answer")
        self._exporter.export(spans)
        if isinstance(self._stub.outcome, NotSent):
            raise self._stub.outcome
        return self._stub.outcome

    def close(self) -> None:
        self._exporter.shutdown()


class _Stub:
    """Wraps the exporter's stub, and keeps the outcome of its last call."""

    wrapped: Any
    outcome: Answer | NotSent

    def Export(self, **arguments: Any) -> None:
        try:
            self.outcome = Answer.of(self.wrapped.Export(**arguments))
        except grpc.RpcError as error:
            self.outcome = _outcome(error)
            if isinstance(self.outcome, NotSent):
                raise
        except ValueError as error:  # A header that gRPC cannot send.
            self.outcome = NotSent(one_line(str(error)))


class _Exporter(OTLPSpanExporter):
    """The exporter, calling through `_Stub`. It has no public hook, and replaces its stub to reconnect."""

    def __init__(self, endpoint: str, stub: _Stub) -> None:
        self._wrapper = stub
        super().__init__(endpoint)

    @property
    def _client(self) -> Any:
        return self._wrapper

    @_client.setter
    def _client(self, stub: Any) -> None:
        self._wrapper.wrapped = stub


def _outcome(error: Any) -> Answer | NotSent:
    code, details = error.code(), error.details() or ""
    answered = one_line(f"{code.name}: {details}" if details else code.name)
    if code == grpc.StatusCode.INVALID_ARGUMENT:
        return Answer(None, answered)
    if code in _SIZE_CODES and _TOO_LARGE.search(answered) and not _asks_for_retry(error):
        return Answer(None, answered, too_large=True)
    system_error = re.search(r"connect to remote host: (?:connect: )?([\w ]+)", details)
    return NotSent(system_error[1].strip() if system_error else answered)


def _asks_for_retry(error: Any) -> bool:
    """Whether the status has a `RetryInfo`, by which a server says that it will recover."""
    trailers = dict(error.trailing_metadata() or ())
    with suppress(DecodeError):
        status = Status.FromString(trailers.get("grpc-status-details-bin", b""))
        if any(detail.Is(RetryInfo.DESCRIPTOR) for detail in status.details):
            return True
    return "google.rpc.retryinfo-bin" in trailers
