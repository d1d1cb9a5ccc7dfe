"""What a check raises when the ledger is not what was recorded."""

from typing import Literal

from ledger.errors import TamperError

Kind = Literal[
    "altered",
    "missing",
    "extra",
    "not erased",
    "unreadable",
    "cut tail",
    "rebuilt",
    "untrusted",
    "unattested",
]


class Damage(TamperError):
    """A failed verification check, with the kind of damage and the entries that it concerns."""

    def __init__(
        self, kind: Kind, message: str, position: int | None = None, through: int | None = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.position = position
        """The first entry that it may concern."""
        self.through = position if through is None else through
        """The last one, where a hash over many entries cannot tell which of them changed."""


class NothingToCheck(Exception):
    """Raised by a check that had nothing to compare the log with, so that it does not count as passed."""
