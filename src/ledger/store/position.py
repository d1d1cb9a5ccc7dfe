"""A position in one particular log."""

from dataclasses import dataclass
from typing import Self

from ledger.limits import MAX_ENTRY_INTEGER
from ledger.store.snapshot import Snapshot


@dataclass(frozen=True)
class LogPosition:
    """A point in one log. After a restore, or in another log, the same position has another entry."""

    size: int = 0
    leaf: str = ""

    def __post_init__(self) -> None:
        if not 0 <= self.size <= MAX_ENTRY_INTEGER:
            raise ValueError("no log has this size")

    @classmethod
    def at(cls, log: Snapshot, size: int) -> Self:
        return cls(size=size, leaf=log.subtree_hash(0, size - 1).hex() if size else "")

    @classmethod
    def end_of(cls, log: Snapshot) -> Self:
        return cls.at(log, log.frontier().size)

    def is_in(self, log: Snapshot) -> bool:
        return self.size <= log.frontier().size and self == self.at(log, self.size)
