"""The base of all events, and the types of field that many share."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from ledger.events.authority import Authority
from ledger.events.fields import (
    Count,
    Id,
    Mixed,
    Model,
    Name,
    Order,
    Structure,
    Time,
)
from ledger.events.parts import Source
from ledger.ids import correction_id, new_event_id

Reference = Annotated[Id, Structure]
OptionalReference = Annotated[Id | None, Structure]
OptionalName = Annotated[Name | None, Structure]
OptionalCount = Annotated[Count | None, Structure]
OptionalFlag = Annotated[bool | None, Structure]
OptionalAuthority = Annotated[Authority | None, Mixed]
InForce = Annotated[dict[Id, Id] | None, Structure]


class Event(Model):
    """What every event has."""

    kind: Annotated[str, Structure]
    task: Reference
    """The task in whose own order this happened."""
    id: Reference = Field(default_factory=lambda given: new_event_id(given.get("task", "")))
    """Unique in the ledger. Give one to refer to the event, or to make a retry harmless."""
    time: Annotated[Time | None, Structure] = Field(default_factory=lambda: datetime.now(UTC))
    """The source's time. Omitted means now; null means that the source does not say."""
    order: Annotated[Order | None, Structure] = None
    """The event's place in its task. Events without one follow, in the order of their arrival."""
    by_time: OptionalFlag = None
    """Without `order`, it stands among its task's other such events by its time, and not by its arrival."""
    source: Source | None = None
    edition: Annotated[Annotated[Count, Field(ge=2)] | None, Structure] = None
    """The edition of the reader that imported it. Null for the first, and for what was not imported."""
    corrects: OptionalReference = None
    """The event that an earlier edition read otherwise. This takes its place, and goes by its id."""
    needs_confirmation: OptionalFlag = None
    """It counts only after an `entry.confirmed`. Set on what a token writes into another's record."""

    @model_validator(mode="after")
    def _is_the_one_correction(self) -> Self:
        if self.corrects and self.id != correction_id(self.task, self.corrects, self.edition or 0):
            raise ValueError('"corrects" is for imports, which derive the id from it and from "edition"')
        return self
