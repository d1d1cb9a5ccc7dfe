"""Takes in an OTLP request of any signal, whether it came by HTTP or by gRPC."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from ledger.chain.span_gaps import UNREAD, Sender
from ledger.ingest.spans.receiving import Received, receive
from ledger.server.access import Caller
from ledger.server.body_limits import check_field_count
from ledger.server.refusals import logger
from ledger.server.service import Service
from ledger.sources.otlp.log_records import decode_logs
from ledger.sources.otlp.wire import Decoded, decode
from ledger.store import Log
from ledger.text import escape_surrogates

_CAUSES_SHOWN = 5


@dataclass(frozen=True)
class Signal:
    """One of OTLP's three kinds of telemetry."""

    grpc_service: str
    request: type[Any]
    response: type[Any]
    decode: Callable[..., Decoded] | None
    """None if all of it is discarded."""
    items: str = ""
    """What it consists of, as its response's `rejected_*` field has it."""

    async def export(self, service: Service, caller: Caller, body: bytes, *, is_json: bool) -> Any:
        """Store a request's spans or log records durably, and return the response."""
        response, decode = self.response(), self.decode
        if decode is None:
            return response

        def store(log: Log) -> Received:
            check_field_count(body, service.bodies.limit, None if is_json else self.request.DESCRIPTOR)
            decoded = decode(body, is_json=is_json)
            received = receive(log, decoded.spans, writer=caller.writer("otlp"))
            received.refusals[:0] = decoded.refusals
            return received

        received = await service.writing.run(store)
        if received.refusals:
            causes = escape_surrogates("; ".join(list(dict.fromkeys(received.refusals))[:_CAUSES_SHOWN]))
            setattr(response.partial_success, f"rejected_{self.items}", len(received.refusals))
            response.partial_success.error_message = causes
            logger.warning("refused %d %s: %s", len(received.refusals), self.items.replace("_", " "), causes)
        for sender in received.unread:
            _warn_of_unread(sender)
        return response


@lru_cache(maxsize=1024)
def _warn_of_unread(sender: Sender) -> None:
    """Warn once for each sender. `ledger status` keeps the count."""
    logger.warning("spans of %s: %s", sender, UNREAD)


SIGNALS = {
    "traces": Signal(
        "opentelemetry.proto.collector.trace.v1.TraceService",
        traces.ExportTraceServiceRequest,
        traces.ExportTraceServiceResponse,
        decode,
        "spans",
    ),
    "logs": Signal(
        "opentelemetry.proto.collector.logs.v1.LogsService",
        logs.ExportLogsServiceRequest,
        logs.ExportLogsServiceResponse,
        decode_logs,
        "log_records",
    ),
    "metrics": Signal(
        "opentelemetry.proto.collector.metrics.v1.MetricsService",
        metrics.ExportMetricsServiceRequest,
        metrics.ExportMetricsServiceResponse,
        None,
    ),
}
