"""The messages of a push, between a device and a server."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ledger.entry_fields import Fields
from ledger.events.fields import Id, Model
from ledger.store.position import LogPosition
from ledger.text import escape_surrogates

MAX_ENTRIES = 500
_MAX_CAUSE_LENGTH = 1000

Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]


def short_cause(cause: str) -> str:
    return escape_surrogates(cause)[:_MAX_CAUSE_LENGTH]


class PushEntry(Model):
    """One entry of the device's log, with its content."""

    id: Id
    task: Id
    entry: Fields = Field(default_factory=dict)
    content: Fields | None = None
    """None if it was erased."""
    evidence: str | None = None
    """What an `evidence.kept` keeps, or the zstd bytes of an `original.kept`, in base64."""
    unsent: str | None = Field(default=None, max_length=_MAX_CAUSE_LENGTH)
    """Why nothing but the ids and the kind could be sent."""

    @property
    def kind(self) -> str:
        return str(self.entry.get("kind"))


class Batch(Model):
    """The body of one request."""

    after: LogPosition
    """The server's log must still hold this, or it may have lost what it acknowledged."""
    redacted: dict[Digest, Digest] = Field(default_factory=dict)
    """The server's digest for each piece of evidence that its redaction changed, by the device's."""
    entries: list[PushEntry] = Field(max_length=MAX_ENTRIES, alias="parcels")


class EntryOutcome(BaseModel):
    """What the server did with one entry."""

    fate: Literal["added", "known", "conflicting", "refused"]
    cause: str | None = None


class Receipt(BaseModel):
    """The server's answer, once the batch is durable. A later server may add fields."""

    device: str | None
    mark: LogPosition
    max_body: int
    redacted: dict[Digest, Digest]
    outcomes: list[EntryOutcome]
    takes_originals: bool | None = None
    """None from a server that does not know them."""
