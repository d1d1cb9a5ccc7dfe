"""What every event of a Vibe session needs: an id, a time, an order and a source."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Self

from ledger.events import Context, Source, ids
from ledger.sources.reader import Header

RUNTIME = "vibe"

# No record states this. It is how Vibe builds every child: in its own process and working directory.
FRESH = Context(
    choice="fresh", basis="inferred", conversation_copied=False, files_shared=True, credentials_inherited=True
)


@dataclass(frozen=True)
class Place:
    """Where a record stands: on disk, in time, and in its task's order."""

    path: Path
    line: int | None = None
    time: datetime | None = None
    order: tuple[int, ...] = (0,)

    def then(self, *steps: int) -> Self:
        """A place after this one, and before the next record's."""
        return replace(self, order=(*self.order, *steps))

    def at(self, time: datetime | None) -> Self:
        return replace(self, time=time)


class Task:
    """The task that a session stands for. Vibe's ids repeat across sessions, so each is scoped by it."""

    def __init__(self, *session: str) -> None:
        self.id = ids.task_id(RUNTIME, *session)

    def event(self, kind: str, record: str) -> str:
        return ids.event_id(self.id, kind, record)

    def revision(self, message: str | None) -> str | None:
        return self.event("task.revised", message) if message else None

    def header(self, kind: str, record: str, place: Place, *settled: object) -> Header:
        """The fields that all events share. `settled` is what the source may never change again."""
        fingerprint = ids.digest(settled) if settled else None
        return Header(
            task=self.id,
            id=self.event(kind, record),
            time=place.time,
            order=place.order,
            source=Source(path=str(place.path), line=place.line, fingerprint=fingerprint),
        )
