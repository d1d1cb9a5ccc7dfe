"""Exports spans to a file, as one OTLP/JSON request."""

import base64
from typing import IO, Any

from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

from ledger.exports.otlp.counts import Exported
from ledger.exports.otlp.layout import Layout
from ledger.exports.otlp.spans import SpanBuilder
from ledger.exports.selection import Selection
from ledger.text import to_json

_IDS = ("traceId", "spanId", "parentSpanId")


def write_otlp(selection: Selection, stream: IO[bytes], *, content: bool) -> Exported:
    exported, separator = Exported(), b""
    stream.write(b'{"resourceSpans":[')
    for part in selection.parts():
        layout = Layout(part, sent={})
        for batch in SpanBuilder(selection, layout, content=content).batches(layout.slots):
            for resource in encode_spans([built.span for built in batch]).resource_spans:
                fields = MessageToDict(resource, use_integers_for_enums=True)
                stream.write(separator + to_json(_with_hex_ids(fields)).encode())
                separator = b","
            exported.count(batch)
    stream.write(b"]}\n")
    return exported


def _with_hex_ids(resource: dict[str, Any]) -> dict[str, Any]:
    """The resource with its ids in hex, as OTLP requires. Protobuf's JSON has base64."""
    spans = [span for scope in resource["scopeSpans"] for span in scope["spans"]]
    for holder in (*spans, *(link for span in spans for link in span.get("links", ()))):
        holder.update({name: base64.b64decode(holder[name]).hex() for name in _IDS if name in holder})
    return resource
