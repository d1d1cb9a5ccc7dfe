"""Remembers how each log stood at its last import. Losing this costs only a second reading."""

import zlib
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, delete, insert
from sqlmodel import col, select

from ledger.store.connections import Connection
from ledger.store.schema import sql
from ledger.store.tables import Imported

_THE_LOG = col(Imported.log) == bindparam("log")
_STAMP = sql(select(Imported.stamp, Imported.events, Imported.troubles).where(_THE_LOG))
_IDS = sql(select(Imported.ids).where(_THE_LOG))
_FORGET = sql(delete(Imported).where(_THE_LOG))
_REMEMBER = sql(insert(Imported))


@dataclass(frozen=True)
class ImportCursor:
    stamp: str
    """Changes whenever one of the log's files does."""
    events: int
    troubles: int
    """Records that were damaged or of an unknown type."""
    undecided_since: datetime | None = None
    """The time of the oldest record that gives an event only once the log is idle."""


def cursor(connection: Connection, log: str) -> ImportCursor | None:
    row = connection.execute(_STAMP, (log,)).fetchone()
    if not row:
        return None
    stamp, _, undecided = row[0].partition(" ")
    return ImportCursor(stamp, row[1], row[2], datetime.fromisoformat(undecided) if undecided else None)


def event_ids(connection: Connection, log: str) -> set[str]:
    row = connection.execute(_IDS, (log,)).fetchone()
    return set(zlib.decompress(row[0]).decode().split()) if row else set()


def save(connection: Connection, log: str, cursor: ImportCursor, ids: set[str]) -> None:
    packed = zlib.compress(" ".join(sorted(ids)).encode())
    connection.execute(_FORGET, (log,))
    stamp = f"{cursor.stamp} {cursor.undecided_since.isoformat()}" if cursor.undecided_since else cursor.stamp
    connection.execute(_REMEMBER, (log, stamp, cursor.events, cursor.troubles, packed))
