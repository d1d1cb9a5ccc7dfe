"""Import cursors: the state of each runtime's log at its last import. Losing one only costs a reread."""

import zlib
from dataclasses import dataclass
from datetime import datetime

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


def cursor(connection: Connection, log: str) -> ImportCursor | None:
    row = connection.execute("SELECT stamp, events, troubles FROM imported WHERE log = ?", (log,)).fetchone()
    if not row:
        return None
    stamp, _, undecided = row[0].partition(" ")
    return ImportCursor(stamp, row[1], row[2], datetime.fromisoformat(undecided) if undecided else None)


def event_ids(connection: Connection, log: str) -> set[str]:
    row = connection.execute("SELECT ids FROM imported WHERE log = ?", (log,)).fetchone()
    return set(zlib.decompress(row[0]).decode().split()) if row else set()


def save(connection: Connection, log: str, cursor: ImportCursor, ids: set[str]) -> None:
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # Hashes have no repeats to look for.
    packed = packer.compress(" ".join(ids).encode()) + packer.flush()
    connection.execute("DELETE FROM imported WHERE log = ?", (log,))
    stamp = f"{cursor.stamp} {cursor.undecided_since.isoformat()}" if cursor.undecided_since else cursor.stamp
    connection.execute(
        "INSERT INTO imported (log, stamp, events, troubles, ids) VALUES (?, ?, ?, ?, ?)",
        (log, stamp, cursor.events, cursor.error_count, packed),
    )
