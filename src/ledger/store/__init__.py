"""The log on disk: entries, payloads, the tree and evidence."""

from ledger.store.appending import Appended, Rejected, Stale, Unchanged
from ledger.store.cursors import Cursor
from ledger.store.database import Unreachable
from ledger.store.entries import Record
from ledger.store.log import Log
from ledger.store.snapshot import Snapshot

__all__ = ["Appended", "Cursor", "Log", "Record", "Rejected", "Snapshot", "Stale", "Unchanged", "Unreachable"]
