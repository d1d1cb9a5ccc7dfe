"""Timestamps that order the steps of A2A exchanges."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ledger.events import Source
from ledger.ids import digest
from ledger.limits import MAX_ENTRY_INTEGER

_LAST_TICK = MAX_ENTRY_INTEGER // 2  # One absurd time must not use up the order keys.


@dataclass(frozen=True)
class Timestamp:
    """When and where a step was seen. `tick` gives its order."""

    time: datetime | None
    tick: int
    source: Source | None = None

    def header(self, *place: int, fingerprinted: object = None) -> dict[str, Any]:
        """An event's common fields. `place` orders the events of one step."""
        source = self.source
        if source and fingerprinted is not None:
            source = source.model_copy(update={"fingerprint": digest(fingerprinted)})
        return {"time": self.time, "order": (self.tick, *place), "source": source}

    def opening_header(self) -> dict[str, Any]:
        """The common fields of a task's start, which comes first whoever saw it and when."""
        return self.header() | {"order": (0,)}


class Clock:
    """Issues timestamps, since A2A has no sequence numbers.

    Ticks keep one observer's order of arrival, and follow the time of day between observers.
    """

    def __init__(self) -> None:
        self._tick = 0

    def stamp(self, time: datetime | None, source: Source | None = None) -> Timestamp:
        microseconds = int(time.timestamp() * 1_000_000) if time else 0
        self._tick = max(self._tick + 1, microseconds if microseconds < _LAST_TICK else 0)
        return Timestamp(time, self._tick, source)
