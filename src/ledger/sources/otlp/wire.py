"""Decodes an OTLP request. JSON is turned into protobuf first, so both encodings give the same spans."""

import base64
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from ledger.errors import InvalidEvent
from ledger.sources.otlp.span import Attributes, Link, Span, SpanEvent
from ledger.sources.records import SHAPE_ERRORS, describe, parse_json
from ledger.text import escape_surrogates

M = TypeVar("M", bound=Message)

_STATUSES: dict[int, Literal["ok", "error"]] = {1: "ok", 2: "error"}
_ID_FIELDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
# Stands for an id that is not hex. No id has this length, so only its span is refused.
_NOT_HEX = b"?"


@dataclass
class Decoded:
    """The spans of one request, and the causes for which others were refused."""

    spans: list[Span] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    """One cause for each span or log record that was left out."""
    discarded: int = 0
    """Log records that hold no message of a model call."""


def decode(body: bytes, *, is_json: bool) -> Decoded:
    """Decode an uncompressed ExportTraceServiceRequest. Raises InvalidEvent if the body is not one."""
    return _spans_of(parse(body, ExportTraceServiceRequest(), "trace", is_json=is_json))


def parse(body: bytes, request: M, signal: str, *, is_json: bool) -> M:
    """Fill an empty request from a body. `signal` names its kind in errors."""
    if not is_json:
        try:
            request.ParseFromString(body)
        except DecodeError as error:
            raise InvalidEvent(f"not an OTLP {signal} request in protobuf: {error}") from None
        return request
    try:
        document = parse_json(body) if body.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InvalidEvent(describe(error)) from None
    if not isinstance(document, dict):
        raise InvalidEvent(f"not an OTLP {signal} request in JSON: it is no object")
    try:
        _to_protobuf_json(document)
        return json_format.ParseDict(document, request, ignore_unknown_fields=True)
    except (json_format.ParseError, *SHAPE_ERRORS) as error:
        raise InvalidEvent(f"not an OTLP {signal} request in JSON: {error!s:.300}") from None


def _to_protobuf_json(value: Any) -> None:
    """Rewrite OTLP's JSON in place as protobuf's. Its hex ids would silently be read as base64."""
    for name, member in list(value.items() if isinstance(value, dict) else enumerate(value)):
        if isinstance(member, dict | list):
            _to_protobuf_json(member)
        elif isinstance(member, str) and name in _ID_FIELDS:
            value[name] = base64.b64encode(_from_hex(member)).decode()
        elif isinstance(member, str) and not member.isascii():
            # JavaScript cuts long text in the middle of a pair, and protobuf holds no lone surrogate.
            value[name] = escape_surrogates(member)


def _from_hex(encoded: str) -> bytes:
    try:
        return bytes.fromhex(encoded)
    except ValueError:
        return _NOT_HEX


def _spans_of(request: ExportTraceServiceRequest) -> Decoded:
    decoded = Decoded()
    for of_resource in request.resource_spans:
        resource = attributes_of(of_resource.resource.attributes)
        for of_scope in of_resource.scope_spans:
            for span in of_scope.spans:
                if fault := _fault_in_ids(span):
                    decoded.refusals.append(f"span {span.name!r:.60}: {fault}")
                else:
                    decoded.spans.append(_span(span, resource, of_scope.scope))
    return decoded


def _fault_in_ids(span: trace_pb2.Span) -> str | None:
    if len(span.trace_id) != 16 or not any(span.trace_id):
        return "its trace id must have 16 bytes (32 hex digits in JSON), not all zero"
    if len(span.span_id) != 8 or not any(span.span_id):
        return "its span id must have 8 bytes (16 hex digits in JSON), not all zero"
    if len(span.parent_span_id) not in (0, 8):
        return "its parent's span id must have 8 bytes (16 hex digits in JSON)"
    return "it is its own parent" if span.parent_span_id == span.span_id else None


def _span(span: trace_pb2.Span, resource: Attributes, scope: InstrumentationScope) -> Span:
    return Span(
        trace_id=span.trace_id.hex(),
        span_id=span.span_id.hex(),
        parent_id=span.parent_span_id.hex() if any(span.parent_span_id) else None,
        name=span.name,
        start_ns=span.start_time_unix_nano,
        end_ns=span.end_time_unix_nano,
        status=_STATUSES.get(span.status.code, "unset"),
        status_message=span.status.message,
        attributes=attributes_of(span.attributes),
        resource=resource,
        scope=scope.name,
        scope_version=scope.version,
        kind=span.kind,
        trace_state=span.trace_state,
        events=tuple(SpanEvent(e.name, attributes_of(e.attributes), e.time_unix_nano) for e in span.events),
        links=tuple(
            Link(to.trace_id.hex(), to.span_id.hex(), attributes_of(to.attributes)) for to in span.links
        ),
        dropped_attributes=span.dropped_attributes_count,
        parent_is_remote=bool(span.flags & trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK),
    )


def attributes_of(pairs: Iterable[KeyValue]) -> Attributes:
    return {pair.key: value_of(pair.value) for pair in pairs}


def value_of(value: AnyValue) -> Any:
    if text := value.string_value:  # Nearly all are.
        return text
    match kind := value.WhichOneof("value"):
        case "string_value" | "int_value" | "bool_value":
            return getattr(value, kind)
        case "double_value":
            return value.double_value if math.isfinite(value.double_value) else str(value.double_value)
        case "array_value":
            return [value_of(member) for member in value.array_value.values]
        case "kvlist_value":
            return attributes_of(value.kvlist_value.values)
        case "bytes_value":
            return {"base64": base64.b64encode(value.bytes_value).decode()}
    return None
