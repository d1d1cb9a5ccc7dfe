"""Keeps spans as they arrived, each as one line of OTLP JSON, in the transaction that takes them in."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import orjson

from ledger.errors import InvalidEvent
from ledger.events.originals import archive_of_trace
from ledger.ingest.originals.chunks import CHUNK_BYTES, Chunk, records_in, store
from ledger.ingest.originals.cleaning import Cleaner
from ledger.sources.otlp.encoding import as_request
from ledger.sources.otlp.span import Span
from ledger.store import Snapshot
from ledger.store.originals import kept_chunks
from ledger.store.relatives import is_touched_by_erasure
from ledger.store.transaction import Transaction
from ledger.text import to_json

RUNTIME = "otlp"


class SpanLine(NamedTuple):
    """A span as one line of OTLP JSON, before and after cleaning."""

    span: Span
    arrived: bytes
    clean: bytes


def as_line(span: Span, cleaner: Cleaner) -> SpanLine:
    # Attributes are cleaned as objects, since in OTLP JSON a key does not stand before its value.
    clean = replace(
        span,
        name=cleaner.value(span.name),
        status_message=cleaner.value(span.status_message),
        scope=cleaner.value(span.scope),
        scope_version=cleaner.value(span.scope_version),
        trace_state=cleaner.value(span.trace_state),
        attributes=cleaner.value(span.attributes),
        resource=cleaner.value(span.resource),
        events=tuple(
            replace(event, name=cleaner.value(event.name), attributes=cleaner.value(event.attributes))
            for event in span.events
        ),
        links=tuple(replace(link, attributes=cleaner.value(link.attributes)) for link in span.links),
    )
    line = _line(span)
    return SpanLine(span, line, line if vars(clean) == vars(span) else _line(clean))


def clean_span_line(line: bytes, cleaner: Cleaner) -> bytes:
    """Clean a span's line that another ledger kept. Raises InvalidEvent unless it holds one span."""
    if len(spans := spans_in(line)) != 1:
        raise InvalidEvent("a line of kept spans must hold one span")
    return as_line(spans[0], cleaner).clean


def keep_spans(
    log: Transaction, lines: Sequence[SpanLine], tasks: Collection[str], *, is_repeat: bool, writer: str
) -> None:
    """Store the originals of one trace's spans. With `is_repeat`, lines already kept are skipped."""
    trace = lines[0].span.trace_id
    if is_touched_by_erasure(log, tasks, trace):
        return
    if is_repeat and log.originals.any_withheld(log.spans.tasks_in(trace)):
        return
    known = set(lines_of(log, trace)) if is_repeat else set()
    chunks = [Chunk()]
    for _, source, clean in lines:
        if clean not in known:
            known.add(clean)
            chunks += [Chunk()] if chunks[-1].size >= CHUNK_BYTES else []
            chunks[-1].add(source, clean)
    began = min(filter(None, (line.span.start for line in lines)), default=None)
    about = {"task": archive_of_trace(trace), "tasks": tuple(sorted(tasks)), "trace_id": trace, "time": began}
    store(log, [chunk.packed(**about, runtime=RUNTIME) for chunk in chunks if chunk.lines], writer=writer)


def lines_of(log: Snapshot, trace: str) -> Iterator[bytes]:
    for chunk in list(kept_chunks(log.of_task(archive_of_trace(trace)))):
        yield from records_in(log.originals.text(chunk), None)


def spans_in(line: bytes) -> list[Span]:
    # Hooks load this module, and must not wait for protobuf.
    from ledger.sources.otlp.wire import decode

    return decode(line, is_json=True).spans


def _line(span: Span) -> bytes:
    request = as_request(span)
    try:
        return orjson.dumps(request, option=orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # A lone surrogate.
        return to_json(request).encode() + b"\n"
