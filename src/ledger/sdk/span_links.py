"""Marks an application's spans with the recorder's task, so that the span reader joins them to it."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from ledger.errors import InvalidSettings
from ledger.span_attributes import RECORDER_CALL

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

Marks = Callable[[], dict[str, str]]

_linked: WeakSet[Any] = WeakSet()


def link(provider: "TracerProvider", marks: Marks) -> None:
    """Give each span of the provider the attributes that `marks` returns as it begins. Once is enough."""
    from opentelemetry.sdk.trace import Span, SpanProcessor

    class Marker(SpanProcessor):
        def on_start(self, span: Span, parent_context: object = None) -> None:
            span.set_attributes(marks())

    if not hasattr(provider, "add_span_processor"):
        raise InvalidSettings(
            f"link_spans needs a TracerProvider of OpenTelemetry's SDK, not {provider!r:.80}"
        )
    if provider not in _linked:
        _linked.add(provider)
        provider.add_span_processor(Marker())


def link_global(marks: Marks) -> None:
    """Link the global provider, if the application has set one."""
    # Another thread may be half-way through importing the module.
    get_provider = getattr(sys.modules.get("opentelemetry.trace"), "get_tracer_provider", None)
    if (
        get_provider
        and (provider := get_provider()) not in _linked
        and hasattr(provider, "add_span_processor")
    ):
        link(provider, marks)


def mark_call(call: str, tool: str) -> None:
    """Note on the active span that the recorder has this call, in case it is the span of the same tool."""
    if _linked:
        from opentelemetry.trace import get_current_span

        if (span := get_current_span()).is_recording():
            span.set_attributes({RECORDER_CALL + tool: call})
