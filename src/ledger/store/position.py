"""A position in one particular log."""

from typing import Self

from ledger.events.fields import Count, Model
from ledger.store.snapshot import Snapshot


class LogPosition(Model):
    """A point in one log. After a restore, or in another log, the same position has another entry."""

    size: Count = 0
    leaf: str = ""

    @classmethod
    def at(cls, log: Snapshot, size: int) -> Self:
        return cls(size=size, leaf=log.subtree_hash(0, size - 1).hex() if size else "")

    @classmethod
    def end_of(cls, log: Snapshot) -> Self:
        return cls.at(log, log.frontier().size)

    def is_in(self, log: Snapshot) -> bool:
        return self.size <= log.frontier().size and self == self.at(log, self.size)
