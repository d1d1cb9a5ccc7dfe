"""What a report says about the verification of its log."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Integrity:
    """The outcome of the verification that a report rests on, if there was one."""

    state: Literal["not_verified", "consistent", "damaged", "changed"]
    """With "changed", the log was consistent, but has since lost entries or has another root."""
    headline: str
    explanation: str
    verified_at: datetime | None = None
    verified_entries: int | None = None
    damage: tuple[str, ...] = ()
    """What each failed check found."""

    @property
    def failed(self) -> bool:
        return self.state in ("damaged", "changed")


NOT_VERIFIED = Integrity(
    state="not_verified",
    headline="Not verified.",
    explanation="This report takes the log as it stands, and would not show that it was altered.",
)
