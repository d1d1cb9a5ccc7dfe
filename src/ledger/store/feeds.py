"""How far each feed of findings has come, stored with the log so that all of its servers share it.

A feed is a row among the import cursors: like those it is no part of the record, and its loss costs a repeat.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256

from ledger.store.cursors import ImportCursor
from ledger.store.log import Log
from ledger.store.outcomes import ConcurrencyConflict
from ledger.store.snapshot import Snapshot


@dataclass(frozen=True)
class Feed:
    """A feed's newest cursor, and the cursor of each item that it holds."""

    cursor: int = 0
    items: Mapping[str, int] = field(default_factory=dict)


def read(log: Log, name: str) -> Feed:
    with log.snapshot() as snapshot:
        return _read(snapshot, name)


def replace(log: Log, name: str, old: Feed, new: Feed) -> None:
    """Store the new state. Raises ConcurrencyConflict unless the feed is still in the old one."""
    with log.transaction() as transaction:
        if _read(transaction, name) != old:
            raise ConcurrencyConflict("a feed of findings")
        transaction.save_cursor(_key(name), _as_row(new))


def advance(log: Log, name: str, cursor: int) -> None:
    """Move a feed without items on to this cursor, unless it is further already."""
    with log.transaction() as transaction:
        if _read(transaction, name).cursor < cursor:
            transaction.save_cursor(_key(name), _as_row(Feed(cursor)))


def _read(log: Snapshot, name: str) -> Feed:
    row = log.cursor(_key(name))
    return Feed(**json.loads(row.stamp)) if row else Feed()


def _as_row(feed: Feed) -> ImportCursor:
    """A stamp has no spaces."""
    return ImportCursor(json.dumps(vars(feed), separators=(",", ":")), len(feed.items), 0)


def _key(name: str) -> str:
    """A hash, since a name may hold a person's name or a secret URL."""
    return f"feed:{sha256(name.encode(errors='backslashreplace')).hexdigest()}"
