"""Brings a ledger of an earlier format up to date, when it is first opened."""

from collections.abc import Callable

from ledger.errors import NewerFormat, StorageError
from ledger.store import tables
from ledger.store.connections import Connection

STEPS: dict[int, Callable[[Connection], None]] = {}
"""By the format that each leaves behind. A step runs on both databases, and never changes an entry."""


def is_current(connection: Connection, name: str) -> bool:
    return _format(connection, name) == tables.FORMAT


def upgrade(connection: Connection, name: str) -> None:
    """Within the caller's write transaction, so that all steps take effect or none."""
    for found in range(_format(connection, name), tables.FORMAT):
        STEPS[found](connection)
        connection.execute("UPDATE head SET format = ?", (found + 1,))


def _format(connection: Connection, name: str) -> int:
    (found,) = connection.execute("SELECT max(format) FROM head").fetchone()
    if not isinstance(found, int) or found < 1:
        raise StorageError(f"{name} is not a ledger: it has no format version")
    if found > tables.FORMAT:
        raise NewerFormat(
            f"{name} has format {found}, and this version reads up to format {tables.FORMAT}."
            " Upgrade delegation-ledger. Nothing was changed."
        )
    return found
