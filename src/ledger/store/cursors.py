"""Import cursors: the state of each runtime's log at its last import. Losing one only costs a reread."""

import zlib
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, delete, insert
from sqlmodel import col, select

from ledger.store.connections import Connection
from ledger.store.schema import Statement
from ledger.store.tables import Imported

_THE_LOG = col(Imported.log) == bindparam("log")
_STAMP = Statement(select(Imported.stamp, Imported.events, Imported.troubles).where(_THE_LOG))
_IDS = Statement(select(Imported.ids).where(_THE_LOG))
_DELETE = Statement(delete(Imported).where(_THE_LOG))
_INSERT = Statement(insert(Imported))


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
    row = _STAMP.run(connection, log=log).fetchone()
    if not row:
        return None
    stamp, _, undecided = row[0].partition(" ")
    return ImportCursor(stamp, row[1], row[2], datetime.fromisoformat(undecided) if undecided else None)


def event_ids(connection: Connection, log: str) -> set[str]:
    row = _IDS.run(connection, log=log).fetchone()
    return set(zlib.decompress(row[0]).decode().split()) if row else set()


def save(connection: Connection, log: str, cursor: ImportCursor, ids: set[str]) -> None:
    packed = zlib.compress(" ".join(sorted(ids)).encode())
    _DELETE.run(connection, log=log)
    stamp = f"{cursor.stamp} {cursor.undecided_since.isoformat()}" if cursor.undecided_since else cursor.stamp
    _INSERT.run(
        connection, log=log, stamp=stamp, events=cursor.events, troubles=cursor.error_count, ids=packed
    )
