"""Import cursors: the state of each runtime's log at its last import. Losing one only costs a reread."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from ledger.store.connections import Connection


@dataclass(frozen=True)
class ImportCursor:
    """The state of one runtime's log when it was last imported."""

    stamp: str
    """Changes whenever one of the log's files does."""
    events: int
    error_count: int
    """Records that were damaged or of an unknown type."""
    undecided_since: datetime | None = None
    """The time of the oldest record that gives an event only once the log is idle."""


@dataclass(frozen=True)
class ImportedIds:
    """The ids that a cursor keeps: those of a whole reading in zlib, followed by later ones as plain text."""

    packed: bytes

    @classmethod
    def of(cls, ids: Iterable[str]) -> Self:
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # Hashes have no repeats to look for.
        return cls(packer.compress(" ".join(ids).encode()) + packer.flush())

    def all(self) -> set[str]:
        unpacker = zlib.decompressobj()
        return set((unpacker.decompress(self.packed) + unpacker.unused_data).decode().split())

    def plus(self, ids: Iterable[str]) -> Self:
        return type(self)(self.packed + "".join(f" {id}" for id in ids).encode())

    def since(self, earlier: Self) -> set[str] | None:
        """The ids that were added to `earlier`. None if these did not grow out of those."""
        has_grown = self.packed.startswith(earlier.packed)
        return set(self.packed[len(earlier.packed) :].decode().split()) if has_grown else None


def cursor(connection: Connection, log: str) -> ImportCursor | None:
    row = connection.execute("SELECT stamp, events, troubles FROM imported WHERE log = ?", (log,)).fetchone()
    if not row:
        return None
    stamp, _, undecided = row[0].partition(" ")
    return ImportCursor(stamp, row[1], row[2], datetime.fromisoformat(undecided) if undecided else None)


def event_ids(connection: Connection, log: str) -> ImportedIds:
    row = connection.execute("SELECT ids FROM imported WHERE log = ?", (log,)).fetchone()
    return ImportedIds(row[0]) if row else ImportedIds.of(())


def save(connection: Connection, log: str, cursor: ImportCursor, ids: ImportedIds) -> None:
    connection.execute("DELETE FROM imported WHERE log = ?", (log,))
    stamp = f"{cursor.stamp} {cursor.undecided_since.isoformat()}" if cursor.undecided_since else cursor.stamp
    connection.execute(
        "INSERT INTO imported (log, stamp, events, troubles, ids) VALUES (?, ?, ?, ?, ?)",
        (log, stamp, cursor.events, cursor.error_count, ids.packed),
    )
