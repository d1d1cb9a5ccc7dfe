"""What became of the spans of an OTLP export."""

from dataclasses import dataclass, field

from ledger.exports.otlp.spans import BuiltSpan


@dataclass(frozen=True)
class Rejection:
    """A request of which the destination rejected some spans or all. OTLP does not say which."""

    rejected: int
    of_spans: int
    reason: str | None
    tasks: list[str]
    """The tasks that had spans in the request."""
    span: str | None
    """The span's name, if the request held only one."""

    @classmethod
    def of(cls, batch: list[BuiltSpan], rejected: int, reason: str) -> "Rejection":
        tasks = list(dict.fromkeys(built.slot.task for built in batch))
        return cls(
            rejected, len(batch), reason or None, tasks, batch[0].span.name if len(batch) == 1 else None
        )


@dataclass
class Exported:
    """The counts of an OTLP export."""

    spans: int = 0
    """Those that were written, or that the destination took."""
    unfinished: int = 0
    """Turns and calls among them that have no end."""
    oversized: int = 0
    """Events that went without their content, because it is too large."""
    waiting: int = 0
    """Turns and calls that were held back, because they may yet end."""
    rejected: int = 0
    rejections: list[Rejection] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """What the destination remarked on requests that it took whole."""

    def count(self, batch: list[BuiltSpan], *, rejected: int = 0) -> None:
        self.spans += len(batch) - rejected
        self.rejected += rejected
        if rejected < len(batch):
            self.unfinished += sum(built.slot.unfinished for built in batch)
            self.oversized += sum(built.oversized for built in batch)
