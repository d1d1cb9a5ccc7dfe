"""The events that record what those who run a ledger decide about it."""

from typing import Annotated, Literal

from pydantic import Field

from ledger.events.event import Event, OptionalCount, Reference
from ledger.events.fields import Count, Id, Name, Structure, Time

DECISION_KINDS = ("finding.acknowledged", "finding.reopened")
# Each ledger is administered on its own, so no device may send these.
ADMINISTRATIVE_KINDS = (
    "content.erased",
    "hold.placed",
    "hold.released",
    *DECISION_KINDS,
    "entry.confirmed",
    "bundle.sealed",
)


class FindingAcknowledged(Event):
    """Somebody looked at an audit's finding about this task, and closed it. A later one corrects it."""

    kind: Annotated[Literal["finding.acknowledged"], Structure] = "finding.acknowledged"
    finding: Reference
    rule: Annotated[Name, Structure]
    reason: str
    person: Name | None = None


class FindingReopened(Event):
    """Somebody took back the acknowledgement of a finding about this task."""

    kind: Annotated[Literal["finding.reopened"], Structure] = "finding.reopened"
    finding: Reference
    rule: Annotated[Name, Structure]
    reason: str
    person: Name | None = None


class EntryConfirmed(Event):
    """Somebody vouched for an event of this task that needed confirmation. It counts from now on."""

    kind: Annotated[Literal["entry.confirmed"], Structure] = "entry.confirmed"
    event: Reference
    reason: str
    person: Name | None = None


class HoldPlaced(Event):
    """A legal hold: nothing of this task, or of those below it, may be erased."""

    kind: Annotated[Literal["hold.placed"], Structure] = "hold.placed"
    reason: str
    person: Name | None = None


class HoldReleased(Event):
    """Ends the holds that were placed on this task."""

    kind: Annotated[Literal["hold.released"], Structure] = "hold.released"
    reason: str
    person: Name | None = None


class ContentErased(Event):
    """The payloads of these earlier events of this task were erased."""

    kind: Annotated[Literal["content.erased"], Structure] = "content.erased"
    events: Annotated[tuple[Id, ...], Structure]
    reason: str
    person: Name | None = None


class BundleSealed(Event):
    """A bundle was made. It must hold these tasks' entries, from number 1 up to the one given."""

    kind: Annotated[Literal["bundle.sealed"], Structure] = "bundle.sealed"
    subjects: Annotated[tuple[Id, ...], Structure]
    """The tasks that it is about. `last_numbers` has these, and all below and above them."""
    last_numbers: Annotated[dict[Id, Count], Structure]
    excerpts: Annotated[dict[Id, tuple[Count, ...]] | None, Structure] = None
    """For a long ancestor, the numbers of the only entries that it must hold."""
    payloads: Annotated[bool, Structure] = True
    """False if only the structure travels."""
    originals: Annotated[tuple[Id, ...] | None, Structure] = None
    """The archives whose originals travel. `last_numbers` has these too."""
    attachments: Annotated[dict[Name, Name], Structure] = Field(default_factory=dict)
    """The digest of each attached file, by its name."""
    since: Annotated[Time | None, Structure] = None
    until: Annotated[Time | None, Structure] = None
    """With either, the bundle is that period's evidence pack."""
    previous_size: OptionalCount = None
    """The size of the earlier tree that a pack proves to extend."""
    person: Name | None = None
