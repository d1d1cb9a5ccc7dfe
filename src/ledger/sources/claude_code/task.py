"""What every event of a transcript needs: an id, a time, an order and a source."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ledger.events import Source, ids
from ledger.sources.reader import Header

RUNTIME = "claude-code"

# One record can make several events. This is their order among themselves.
_KINDS_IN_ORDER = (
    *("task.started", "task.revised", "task.described", "task.rewound", "result.delivered"),
    *("tool.called", "task.spawned", "tool.returned", "usage.recorded", "result.returned", "task.ended"),
)


@dataclass(frozen=True)
class Place:
    """Where a record stands. Its line is its order: the time of a queued message is not when it was read."""

    path: Path
    line: int = 0
    time: datetime | None = None


class Task:
    """The task that a session, or one agent in it, stands for."""

    def __init__(self, session: str, agent: str | None = None) -> None:
        self.id = ids.task_id(RUNTIME, session, agent) if agent else ids.task_id(RUNTIME, session)

    def event(self, kind: str, record: str) -> str:
        return ids.event_id(self.id, kind, record)

    def header(self, kind: str, record: str, place: Place, *settled: object) -> Header:
        """The fields that all events share. `settled` is what the source may never change again."""
        fingerprint = ids.digest([place.time and place.time.isoformat(), *settled]) if settled else None
        return Header(
            task=self.id,
            id=self.event(kind, record),
            time=place.time,
            order=(place.line, _KINDS_IN_ORDER.index(kind)),
            source=Source(path=str(place.path), line=place.line or None, fingerprint=fingerprint),
        )
