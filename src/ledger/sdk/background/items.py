"""The items of the background recorder's queue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from ledger.events import Event, TaskRevised, ToolCalled, ToolReturned, UsageRecorded
from ledger.sdk.background.losses import Losses
from ledger.sdk.recorder import Job
from ledger.sdk.values import size_of


@dataclass(eq=False)
class QueueItem:
    """Events, a job or a count of losses, which is stored whole or not at all."""

    task: str | None
    content: Sequence[Event] | Job | Losses
    count: int = 1
    """How many events are lost if it is dropped."""
    size: int = 0
    is_detail: bool = False
    revises: bool = False
    fate: Literal["waiting", "stored", "given up"] = "waiting"

    @classmethod
    def of(cls, events: Sequence[Event]) -> Self:
        first = events[0]
        is_detail = isinstance(first, ToolCalled | ToolReturned | UsageRecorded)
        return cls(
            first.task, events, len(events), size_of(events), is_detail, isinstance(first, TaskRevised)
        )

    @property
    def is_plain(self) -> bool:
        """Whether it can share a commit with others."""
        return not callable(self.content)

    @property
    def events(self) -> Sequence[Event]:
        if isinstance(self.content, Losses):
            return self.content.events
        return () if callable(self.content) else self.content

    def count_in(self, losses: Losses, cause: str) -> Losses:
        losses.add(self.task, self.count, cause, revises=self.revises)
        return losses
