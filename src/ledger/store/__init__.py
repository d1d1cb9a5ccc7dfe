"""The log on disk: entries, payloads, the tree and evidence."""

from ledger.store.cursors import ImportCursor
from ledger.store.database import Unreachable
from ledger.store.entries import Record
from ledger.store.log import Log
from ledger.store.outcomes import Appended, ConcurrencyConflict, ExpectedVersions, Rejected
from ledger.store.snapshot import Snapshot

__all__ = [
    "Appended",
    "ConcurrencyConflict",
    "ExpectedVersions",
    "ImportCursor",
    "Log",
    "Record",
    "Rejected",
    "Snapshot",
    "Unreachable",
]
