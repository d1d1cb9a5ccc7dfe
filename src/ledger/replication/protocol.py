"""What a device and a server say to each other."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from ledger.events.fields import Count, Id, Model
from ledger.events.serialization import Fields
from ledger.store import Snapshot

MOST_ENTRIES = 500
LONGEST_CAUSE = 1000

Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]


class LogPosition(Model):
    """A point in one log. After a restore, or in another log, the same position has another entry."""

    size: Count = 0
    leaf: str = ""

    @classmethod
    def at(cls, log: Snapshot, size: int) -> Self:
        return cls(size=size, leaf=log.subtree_hash(0, size - 1).hex() if size else "")

    def is_in(self, log: Snapshot) -> bool:
        return self.size <= log.frontier().size and self == self.at(log, self.size)


class PushEntry(Model):
    """One entry on its way."""

    id: Id
    task: Id
    entry: Fields = Field(default_factory=dict)
    content: Fields | None = None
    """None if it was erased."""
    evidence: str | None = None
    """What an `evidence.kept` keeps, or the zstd bytes of an `original.kept`, in base64."""
    unsent: str | None = Field(default=None, max_length=LONGEST_CAUSE)
    """Why nothing but the ids and the kind could be sent."""


class Batch(Model):
    after: LogPosition
    """The server's log must still hold this, or it may have lost what it acknowledged."""
    redacted: dict[Digest, Digest] = Field(default_factory=dict)
    """The server's digest for each piece of evidence that its redaction changed, by the device's."""
    parcels: list[PushEntry] = Field(max_length=MOST_ENTRIES)


class Outcome(BaseModel):
    fate: Literal["added", "known", "conflicting", "refused"]
    cause: str | None = None


class Receipt(BaseModel):
    """All of it is durable. A later server may say more."""

    device: str | None
    mark: LogPosition
    max_body: int
    redacted: dict[Digest, Digest]
    outcomes: list[Outcome]
    takes_originals: bool | None = None
    """None from a server that does not know them."""
