"""What a report says about the verification of its log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ledger.render.text import utc

AttestationKind = Literal["cosignature", "timestamp"]


@dataclass(frozen=True, kw_only=True)
class Attestation:
    """Outside proof of a checkpoint: a witness's cosignature, or an authority's timestamp."""

    kind: AttestationKind
    by: str | None
    """The witness's name, or the subject of the certificate that was given. Unless checked, a mere claim."""
    state: Literal["verified", "not checked", "missing", "invalid"]
    size: int | None = None
    """How many entries the checkpoint covers."""
    time: datetime | None = None
    """By when those existed. Known only once verified."""
    cause: str | None = None

    @property
    def failed(self) -> bool:
        return self.state in ("missing", "invalid")

    @property
    def title(self) -> str:
        """Such as "cosignature by witness.example"."""
        return (
            f"{self.kind} {'by' if self.kind == 'cosignature' else 'under'} {self.by}"
            if self.by
            else self.kind
        )

    @property
    def outcome(self) -> str:
        match self.state:
            case "verified":
                return f"verified. The log had these {self.size:,} entries by {utc(self.time)} UTC."
            case "not checked":
                needed = "key" if self.kind == "cosignature" else "certificate"
                return f"present at size {self.size:,}, not checked: its {needed} was not given."
            case "invalid":
                return f"INVALID at size {self.size:,}: {self.cause}."
        return "MISSING."

    @property
    def sentence(self) -> str:
        return f"The {self.title} is {self.outcome}"


@dataclass(frozen=True, kw_only=True)
class Integrity:
    """The outcome of the verification that a report rests on, if there was one."""

    state: Literal["not_verified", "consistent", "damaged", "changed", "unattested"]
    """With "changed", the log was consistent, but has since lost entries or has another root.

    With "unattested", it is consistent, but lacks outside proof that was asked for.
    """
    headline: str
    explanation: str
    verified_at: datetime | None = None
    verified_entries: int | None = None
    damage: tuple[str, ...] = ()
    """What each failed check found."""
    attestations: tuple[Attestation, ...] = ()

    @property
    def failed(self) -> bool:
        return self.state in ("damaged", "changed", "unattested")


NOT_VERIFIED = Integrity(
    state="not_verified",
    headline="Not verified.",
    explanation="This report takes the log as it stands, and would not show that it was altered.",
)
