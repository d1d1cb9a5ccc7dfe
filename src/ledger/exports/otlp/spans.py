"""Builds OpenTelemetry SDK spans from slots."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache

from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import Link, SpanContext, Status, StatusCode, TraceFlags

from ledger.entry_fields import Fields
from ledger.exports.jsonl import as_event
from ledger.exports.otlp.attributes import Describer
from ledger.exports.otlp.layout import Layout, Slot
from ledger.exports.selection import Selection
from ledger.limits import MAX_ENTRY_INTEGER
from ledger.sources.otlp import own
from ledger.text import to_json

# A gRPC receiver takes 4 MiB by default. It would reject a larger span.
MOST_CONTENT_BYTES = 1024 * 1024
_BATCH_BYTES = 1024 * 1024
_BATCH_SPANS = 512
_SCOPE = InstrumentationScope(own.SCOPE)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class BuiltSpan:
    """A span that is ready to send, with its slot."""

    slot: Slot
    span: ReadableSpan
    oversized: int
    """How many of its events go without their content, because it is too large."""


class SpanBuilder:
    """Builds the spans of a layout, in batches that a receiver accepts."""

    def __init__(self, selection: Selection, layout: Layout, *, content: bool) -> None:
        self._layout, self._content = layout, content
        self._record = lru_cache(4)(selection.record)  # A span first describes its events, then carries them.
        self._describer = Describer(layout.part, self._read)
        self._resource = cache(_resource)

    def batches(self, slots: Iterable[Slot]) -> Iterator[list[BuiltSpan]]:
        batch: list[BuiltSpan] = []
        size = 0
        for built in map(self._build, slots):
            batch.append(built)
            size += sum(len(str(value).encode()) for value in built.span.attributes.values())
            if size >= _BATCH_BYTES or len(batch) >= _BATCH_SPANS:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _build(self, slot: Slot) -> BuiltSpan:
        tasks = self._layout.part.tasks
        described = self._describer.describe(slot)
        events, oversized = self._carried(slot)
        attributes = described.attributes | {own.EVENTS: events}
        if oversized:
            attributes["ledger.content_left_out"] = oversized
        failed = described.error is not None
        span = ReadableSpan(
            described.name,
            context=_context(slot.trace, slot.id),
            parent=_context(slot.trace, slot.parent) if slot.parent else None,
            resource=self._resource(tasks[tasks[slot.task]["top"]]["runtime"]),
            attributes=attributes,
            links=list(self._links(slot)),
            status=Status(StatusCode.ERROR, described.error) if failed else Status(),
            start_time=_nanoseconds(slot.start),
            end_time=_nanoseconds(slot.end),
            instrumentation_scope=_SCOPE,
        )
        return BuiltSpan(slot, span, oversized)

    def _read(self, position: int) -> Fields:
        return as_event(self._record(position), content=self._content)

    def _carried(self, slot: Slot) -> tuple[str, int]:
        encoded, room, oversized = [], MOST_CONTENT_BYTES, 0
        for row in slot.carried:
            record = self._record(row["position"])
            # Spans arrive in any order, so an event that states no place is given the one that it has here.
            place = {"order": [MAX_ENTRY_INTEGER, record.number]}
            text = to_json(place | as_event(record, content=self._content))
            if len(text.encode()) > room and self._content and record.content:
                text = to_json(place | as_event(record, content=False))
                oversized += 1
            room -= len(text.encode())
            encoded.append(text)
        return f"[{','.join(encoded)}]", oversized

    def _links(self, slot: Slot) -> Iterator[Link]:
        if slot.related:
            yield Link(_context(*slot.related), {"ledger.link": "context"})
        results = self._layout.part.results
        for event in slot.about:
            if slot.role == "event" and (judged := results.get(event["result"])):
                answer = self._layout.at[judged["position"]]
                yield Link(_context(answer.trace, answer.id), {"ledger.link": "result"})
            if event["step"] and event["named"] in results:
                yield from self._late_links(results[event["named"]]["chain"])

    def _late_links(self, chain: list[Fields]) -> Iterator[Link]:
        for link in (link for link in chain if link["late"]):
            for name, number in (("produced_under", link["revision"]), ("in_force", link["in_force"])):
                if revision := self._layout.revisions.get((link["task"], number)):
                    facts = {"ledger.link": name, "ledger.task": link["task"], "ledger.revision": number}
                    yield Link(_context(revision.trace, revision.id), facts)


def _resource(runtime: str | None) -> Resource:
    """A span's resource. `Resource.create` would add attributes that differ from run to run."""
    return Resource({"service.name": runtime or own.SCOPE}).merge(OTELResourceDetector().detect())


def _context(trace: str, span: str) -> SpanContext:
    return SpanContext(int(trace, 16), int(span, 16), False, TraceFlags(TraceFlags.SAMPLED))


def _nanoseconds(time: datetime) -> int:
    """A time in Unix nanoseconds, clamped to OTLP's range of 1970 to 2554."""
    return min(max((time - _EPOCH) // timedelta(microseconds=1) * 1000, 0), 2**64 - 1)
