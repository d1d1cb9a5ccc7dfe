"""Decodes OTLP logs. The records with a model call's messages become one more span, below that call's.

So they wait, are redacted, kept and erased as spans are. All other records are discarded.
"""

from collections import defaultdict
from hashlib import sha256

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from ledger.sources.otlp.dialects.gen_ai_content import CHOICE, DETAILS, MESSAGE_EVENTS
from ledger.sources.otlp.span import LOG_RECORDS, Attributes, Span, SpanEvent
from ledger.sources.otlp.values import mapping
from ledger.sources.otlp.wire import Decoded, attributes_of, parse, value_of

_MESSAGES = {"gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"}


def decode_logs(body: bytes, *, is_json: bool) -> Decoded:
    """Decode an uncompressed ExportLogsServiceRequest. Raises InvalidEvent if the body is not one."""
    decoded = Decoded()
    for of_resource in parse(body, ExportLogsServiceRequest(), "logs", is_json=is_json).resource_logs:
        resource = attributes_of(of_resource.resource.attributes)
        for of_scope in of_resource.scope_logs:
            calls: dict[tuple[str, str], list[SpanEvent]] = defaultdict(list)
            for record in of_scope.log_records:
                if not (event := _as_event(record)):
                    decoded.discarded += 1
                elif len(record.trace_id) == 16 and len(record.span_id) == 8 and any(record.span_id):
                    calls[record.trace_id.hex(), record.span_id.hex()].append(event)
                else:
                    decoded.refusals.append(
                        f"log record {event.name}: it names no span, so its agent is unknown"
                    )
            decoded.spans += (
                _span(*ids, events, resource, of_scope.scope.name) for ids, events in calls.items()
            )
    return decoded


def holds_logs(protobuf: bytes) -> bool:
    """Whether a body holds log records. Spans that are read as such have no times."""
    request = parse(protobuf, ExportLogsServiceRequest(), "logs", is_json=False)
    records = (
        record for each in request.resource_logs for scope in each.scope_logs for record in scope.log_records
    )
    return any(record.time_unix_nano or record.observed_time_unix_nano for record in records)


def _as_event(record: LogRecord) -> SpanEvent | None:
    attributes = attributes_of(record.attributes)
    name = record.event_name or str(attributes.get("event.name"))
    if name not in (DETAILS, CHOICE, *MESSAGE_EVENTS):
        return None
    body = value_of(record.body)
    fields = attributes | (mapping(body) or ({"content": body} if body else {}))
    if name == DETAILS and not fields.keys() & _MESSAGES:
        return None
    return SpanEvent(name, fields, record.time_unix_nano or record.observed_time_unix_nano)


def _span(trace: str, parent: str, events: list[SpanEvent], resource: Attributes, scope: str) -> Span:
    # The same request gives the same id. No hash of content may be stored, since erasure could not reach it.
    identity = repr(
        (parent, scope, [(each.name, each.time_ns, len(repr(each.attributes))) for each in events])
    )
    return Span(
        trace_id=trace,
        span_id=sha256(identity.encode()).hexdigest()[:16],
        parent_id=parent,
        name="log records",
        start_ns=min(event.time_ns for event in events),
        end_ns=max(event.time_ns for event in events),
        attributes={LOG_RECORDS: len(events)},
        resource=resource,
        scope=scope,
        events=tuple(events),
    )
