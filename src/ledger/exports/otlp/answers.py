"""What a destination can answer to a request, over either protocol."""

from dataclasses import dataclass

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from ledger.errors import LedgerError

_LONGEST_REASON = 400


class NotSent(LedgerError):
    """A request failed for a cause other than its spans, so they are to be sent again."""


@dataclass(frozen=True)
class Answer:
    """A destination's final answer. OTLP forbids repeating the request."""

    rejected: int | None = 0
    """How many spans it rejected. None is all of them."""
    reason: str = ""
    """Why. If it rejected none, this is a warning."""
    too_large: bool = False
    """It refused the request for its size, so fewer spans may pass."""

    @classmethod
    def of(cls, response: ExportTraceServiceResponse) -> "Answer":
        partial = response.partial_success
        return cls(max(partial.rejected_spans, 0), one_line(partial.error_message))


def one_line(text: str) -> str:
    """A destination's words, shortened to fit in a message."""
    return " ".join(text.split())[:_LONGEST_REASON]
