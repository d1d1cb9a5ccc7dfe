"""The chunks of originals. Each lies, compressed, at the position of the entry that commits to it."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import zstandard

from ledger.entry_fields import Fields
from ledger.errors import DamagedLog
from ledger.limits import MAX_EVIDENCE_BYTES
from ledger.store.connections import Connection
from ledger.store.entries import Record
from ledger.store.format import IS_ERASURE

_ERASURES = f"SELECT position FROM entry WHERE {IS_ERASURE}"
_LEVEL = 3


class Totals(NamedTuple):
    """The number and size of all kept chunks."""

    chunks: int
    bytes: int
    """As stored, which is compressed."""


class Originals:
    """Reads and writes the table of original chunks, within a snapshot or a transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def text(self, kept: Record) -> bytes:
        """The chunk of an `original.kept` that is not erased, checked against its digest."""
        try:
            return unpack(self.packed(kept), kept.content)
        except ValueError as error:
            raise DamagedLog(f"the original of entry {kept.position} is damaged: {error}") from None

    def packed(self, kept: Record) -> bytes:
        if (data := self.data_at(kept.position)) is None:
            raise DamagedLog(f"the original of entry {kept.position} is gone; run `ledger verify`")
        return bytes(data)

    def data_at(self, position: int) -> Any:
        row = self._connection.execute("SELECT data FROM original WHERE position = ?", [position]).fetchone()
        return row and row[0]

    def totals(self) -> Totals:
        chunks, size = self._connection.execute("SELECT count(*), sum(length(data)) FROM original").fetchone()
        return Totals(chunks, int(size or 0))

    def any_erasure(self) -> bool:
        return bool(self._connection.execute(f"SELECT EXISTS ({_ERASURES})").fetchone()[0])

    def erasures_in(self, task: str) -> list[int]:
        """The positions of the erasures on record in a task or an archive."""
        return [position for (position,) in self._connection.execute(f"{_ERASURES} AND task = ?", [task])]

    def any_withheld(self, tasks: Iterable[str], start: int = 0) -> bool:
        """Whether only the structure was recorded of an entry of these tasks, from this position on."""
        query = "SELECT canonical FROM entry WHERE task = ? AND position >= ?"
        rows = (row for task in tasks for row in self._connection.execute(query, (task, start)).fetchall())
        return any(b'"withheld":true' in canonical for (canonical,) in rows)

    def add(self, position: int, packed: bytes) -> None:
        self._connection.execute("INSERT INTO original (position, data) VALUES (?, ?)", (position, packed))

    def remove(self, positions: Iterable[int]) -> None:
        self._connection.executemany("DELETE FROM original WHERE position = ?", zip(positions))


def kept_chunks(records: Iterable[Record]) -> Iterator[Record]:
    """The `original.kept` records among these that are not erased."""
    return (each for each in records if each.kind == "original.kept" and each.content)


def chunk_digest(chunk: bytes) -> str:
    return f"sha256:{hashlib.sha256(chunk).hexdigest()}"


def pack(chunk: bytes) -> bytes:
    return zstandard.compress(chunk, _LEVEL)


def unpack(packed: bytes, stated: Fields) -> bytes:
    """Decompress a chunk. Raises ValueError unless it is one frame with the stated size and digest."""
    try:
        if not stated["size"] == zstandard.frame_content_size(packed) <= MAX_EVIDENCE_BYTES:
            raise ValueError("it has another size than its entry says")
        chunk = zstandard.ZstdDecompressor().decompress(packed, allow_extra_data=False)
    except zstandard.ZstdError:
        raise ValueError("it cannot be decompressed") from None
    # The decompressor does not look at what follows an empty frame's header.
    if chunk_digest(chunk) != stated["digest"] or (not chunk and packed != pack(b"")):
        raise ValueError("it does not match its digest")
    return chunk
