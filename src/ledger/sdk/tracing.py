"""The application's trace context. OpenTelemetry is used only if the application has imported it."""

import sys
from contextvars import ContextVar
from typing import Any, NamedTuple, Self

TRACEPARENT = r"00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}"

_attached: ContextVar[tuple[object, ...]] = ContextVar("ledger_trace_contexts", default=())


class TraceContext(NamedTuple):
    """A trace id, a span id and flags, in hex as in a W3C `traceparent`."""

    trace_id: str
    span_id: str
    flags: str

    @classmethod
    def parse(cls, traceparent: str) -> Self:
        return cls(*traceparent.split("-")[1:])

    @property
    def traceparent(self) -> str:
        return "-".join(("00", *self))


def active() -> TraceContext | None:
    # Another thread may be half-way through importing the module.
    current_span = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    if current_span is None or not (span := current_span().get_span_context()).is_valid:
        return None
    return TraceContext(f"{span.trace_id:032x}", f"{span.span_id:016x}", f"{span.trace_flags:02x}")


def as_recorded(context: TraceContext | None) -> dict[str, Any]:
    """The fields of a `task.started`."""
    return {"trace_id": context.trace_id, "span_id": context.span_id} if context else {}


def enter(context: TraceContext | None) -> None:
    """Until `leave`, let spans that would begin a trace of their own continue this one."""
    token = None
    if context and "opentelemetry.trace" in sys.modules and not active():
        from opentelemetry.context import attach, get_current
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        carrier = {"traceparent": context.traceparent}
        token = attach(TraceContextTextMapPropagator().extract(carrier, get_current()))
    _attached.set((*_attached.get(), token))


def leave() -> None:
    tokens: tuple[Any, ...] = _attached.get()
    _attached.set(tokens[:-1])
    if tokens and tokens[-1]:
        from opentelemetry.context import detach

        detach(tokens[-1])
