"""Takes spans in."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ledger.sources.otlp.span import Span
from ledger.store import Log


@dataclass
class Received:
    refusals: list[str] = field(default_factory=list)
    """One cause for each span that was not stored."""


def receive(log: Log, spans: Sequence[Span], *, writer: str) -> Received:
    """When this returns, every span that was not refused is durable."""
    return Received([f"span {span.span_id}: no reader knows it" for span in spans])
