"""What an append can be made to depend on, and how it can end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ledger.errors import InvalidEvent


class Appended(NamedTuple):
    """The outcome of appending one event: its position, and whether it is new."""

    position: int
    new: bool
    """False if the log already had an event with this id."""


@dataclass(frozen=True)
class ExpectedVersions:
    """A condition: none of these tasks has gained an event of these kinds after its given number."""

    last_numbers: Mapping[str, int]
    kinds: Sequence[str]


class ConcurrencyConflict(Exception):
    """The condition of an append no longer holds. Read again and retry."""


class Rejected(InvalidEvent):
    """One event of a batch cannot be stored, so none was."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index
