"""A span as plain values, the same whether it came as protobuf or as JSON."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

Attributes = dict[str, Any]
"""JSON values. Bytes are encoded as `{"base64": ...}`, and a number that is not finite is text."""

LOG_RECORDS = "ledger.log_records"
"""Marks a span that stands for some log records, which are its events. The value is their number."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class SpanEvent:
    """An OpenTelemetry event within a span."""

    name: str
    attributes: Attributes = field(default_factory=dict)
    time_ns: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Link:
    """A link from one span to another."""

    trace_id: str
    span_id: str
    attributes: Attributes = field(default_factory=dict)


@dataclass(frozen=True)
class Span:
    """An OpenTelemetry span. Ids are lower-case hex. Times are Unix nanoseconds, or 0 if not given."""

    trace_id: str
    span_id: str
    parent_id: str | None = None
    name: str = ""
    start_ns: int = 0
    end_ns: int = 0
    status: Literal["unset", "ok", "error"] = "unset"
    status_message: str = ""
    attributes: Attributes = field(default_factory=dict)
    resource: Attributes = field(default_factory=dict)
    scope: str = ""
    events: tuple[SpanEvent, ...] = ()
    links: tuple[Link, ...] = ()
    dropped_attributes: int = 0
    parent_is_remote: bool = False
    """The sender says that the parent span belongs to another process."""
    # No reader looks at these. They are for the originals.
    kind: int = field(default=0, compare=False)
    trace_state: str = field(default="", compare=False)
    scope_version: str = field(default="", compare=False)

    @property
    def start(self) -> datetime | None:
        return to_datetime(self.start_ns)

    @property
    def end(self) -> datetime | None:
        return to_datetime(self.end_ns)


def to_datetime(nanoseconds: int) -> datetime | None:
    return _EPOCH + timedelta(0, 0, nanoseconds // 1000) if nanoseconds else None
