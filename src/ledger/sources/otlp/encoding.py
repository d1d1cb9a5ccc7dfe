"""Encodes a span as an OTLP request in JSON, from which `wire.decode` gives the same span again."""

import base64
from typing import Any

from ledger.sources.otlp.span import Attributes, Span

_CODES = {"unset": 0, "ok": 1, "error": 2}
_HAS_REMOTE_PARENT = 0x300


def as_request(span: Span) -> dict[str, Any]:
    fields = {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        "parentSpanId": span.parent_id,
        "traceState": span.trace_state,
        "flags": _HAS_REMOTE_PARENT * span.parent_is_remote,
        "name": span.name,
        "kind": span.kind,
        "startTimeUnixNano": str(span.start_ns),
        "endTimeUnixNano": str(span.end_ns),
        "attributes": _pairs(span.attributes),
        "droppedAttributesCount": span.dropped_attributes,
        "events": [
            {"timeUnixNano": str(event.time_ns), "name": event.name, "attributes": _pairs(event.attributes)}
            for event in span.events
        ],
        "links": [
            {"traceId": link.trace_id, "spanId": link.span_id, "attributes": _pairs(link.attributes)}
            for link in span.links
        ],
        "status": _stated({"code": _CODES[span.status], "message": span.status_message}),
    }
    of_scope = {
        "scope": _stated({"name": span.scope, "version": span.scope_version}),
        "spans": [_stated(fields)],
    }
    return {"resourceSpans": [{"resource": {"attributes": _pairs(span.resource)}, "scopeSpans": [of_scope]}]}


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _pairs(attributes: Attributes) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: Any) -> dict[str, Any]:
    match value:
        case str():
            return {"stringValue": value}
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [_value(member) for member in value]}}
        case {"base64": str(encoded)} if len(value) == 1 and _is_base64(encoded):
            return {"bytesValue": encoded}
        case dict():
            return {"kvlistValue": {"values": _pairs(value)}}
    return {}


def _is_base64(text: str) -> bool:
    try:
        return base64.b64encode(base64.b64decode(text)).decode() == text
    except ValueError:
        return False
