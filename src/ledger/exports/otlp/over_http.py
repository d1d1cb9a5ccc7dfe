"""Sends spans with the official OTLP/HTTP exporter, and reads the answers, which it discards."""

import json
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import requests
from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter

from ledger.exports.otlp.answers import Answer, NotSent, one_line

_RETRYABLE = (429, 502, 503, 504)
_MAX_BODY_BYTES = 4 * 1024 * 1024  # As OTLP recommends.
_PROTOBUF = ("application/x-protobuf", "application/protobuf")
_UNREADABLE = (DecodeError, ParseError, ValueError, TypeError, RecursionError)


class HttpClient:
    """An OTLP/HTTP client. The exporter has the settings, and retries what OTLP says to retry."""

    def __init__(self, endpoint: str) -> None:
        self._session = _Session()
        self._exporter: SpanExporter = OTLPSpanExporter(endpoint, session=self._session)

    def send(self, spans: Sequence[ReadableSpan]) -> Answer:
        self._session.outcome = NotSent("the exporter gave no reason")
        # The newer exporters catch what the session raises, and the older ones do not.
        with suppress(NotSent, OSError, ValueError):
            self._exporter.export(spans)
        if isinstance(self._session.outcome, NotSent):
            raise self._session.outcome
        return self._session.outcome

    def close(self) -> None:
        self._exporter.shutdown()


class _Session(requests.Session):
    """A session that keeps the outcome of its last request, and follows no redirect."""

    outcome: Answer | NotSent

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        options["stream"] = True
        try:
            with super().request(*arguments, **options) as response:
                self.outcome = _outcome(response)
        except (OSError, ValueError) as error:
            self.outcome = NotSent(_cause(error))
            raise
        if isinstance(self.outcome, NotSent) and response.status_code not in _RETRYABLE:
            raise self.outcome  # The older exporters would retry any 5xx.
        bodiless = requests.Response()  # The body was consumed.
        bodiless.status_code, bodiless.headers = response.status_code, response.headers
        return bodiless

    def get_redirect_target(self, resp: requests.Response) -> None:
        """None, since a redirected request would lose its spans, or take its headers to another host."""


def _outcome(response: requests.Response) -> Answer | NotSent:
    status, body = response.status_code, _body(response)
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    answered = one_line(f"it answered {status} {response.reason or ''}")
    if 200 <= status < 300:
        if len(body) > _MAX_BODY_BYTES:
            return NotSent(f"{answered} with more than 4 MiB, which is no OTLP response")
        try:
            return Answer.of(_parsed_response(body, media_type))
        except _UNREADABLE:
            return NotSent(one_line(f"{answered} with {media_type or 'a body'} that is no OTLP response"))
    if message := _error_message(body, media_type):
        answered = one_line(f"{answered}: {message}")
    if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE):
        return Answer(None, answered, too_large=status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    return NotSent(answered)


def _body(response: requests.Response) -> bytes:
    """The body, of which little more than the limit is read."""
    body = bytearray()
    for chunk in response.iter_content(64 * 1024):
        body += chunk
        if len(body) > _MAX_BODY_BYTES:
            break
    return bytes(body)


def _parsed_response(body: bytes, media_type: str) -> ExportTraceServiceResponse:
    response = ExportTraceServiceResponse()
    if not body.strip():
        return response
    # Both parsers skip unknown fields, so much that is no response would pass for an empty one.
    if _is_json(body, media_type):
        fields = json.loads(body)
        is_response = isinstance(fields, dict) and (
            not fields or "partialSuccess" in fields or "partial_success" in fields
        )
        if is_response:
            return ParseDict(fields, response, ignore_unknown_fields=True)
    else:
        response.ParseFromString(body)
        if media_type in _PROTOBUF or response.HasField("partial_success"):
            return response
    raise ValueError("no OTLP response")


def _error_message(body: bytes, media_type: str) -> str:
    """The message of a `google.rpc.Status`, or else the body if that is JSON or plain text."""
    with suppress(*_UNREADABLE, KeyError):
        if _is_json(body, media_type):
            return str(json.loads(body)["message"])
        if media_type in _PROTOBUF:
            return str(Status.FromString(body).message)
    return body.decode(errors="replace") if media_type in ("text/plain", "application/json") else ""


def _is_json(body: bytes, media_type: str) -> bool:
    return media_type == "application/json" or body.startswith(b"{")


def _cause(error: BaseException) -> str:
    """The innermost error, in words that quote no address or header, since either may hold a key."""
    if isinstance(error, requests.exceptions.InvalidURL):
        return "the address is malformed"
    if isinstance(error, requests.exceptions.InvalidHeader):
        return "a header is malformed"
    while cause := error.__cause__ or error.__context__:
        error = cause
    return one_line(getattr(error, "strerror", None) or str(error) or type(error).__name__)
