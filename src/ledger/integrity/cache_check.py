"""Compares the cache with rows rebuilt from the log. Anybody can give an edited segment a matching name."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import duckdb

from ledger.chain import duck
from ledger.chain.event_rows import insert_events
from ledger.chain.segments import extent_of, pattern_for
from ledger.errors import LedgerError
from ledger.integrity.damage import Damage
from ledger.store.inspection import Inspection

_SEGMENT = "read_parquet($segment, hive_partitioning = false)"
_FIRST_DIFFERENCE = f"""
    WITH cached AS (FROM {_SEGMENT})
    SELECT coalesce(position, $start) AS differing
    FROM ((FROM cached EXCEPT ALL FROM events) UNION ALL (FROM events EXCEPT ALL FROM cached))
    ORDER BY differing LIMIT 1
"""


def list_segments(home: Path) -> list[Path]:
    """The cache's files. Call this before taking the snapshot, so that none is newer than it."""
    return sorted((home / "cache").glob("*.parquet"))


def cache(segments: Sequence[Path], log: Inspection) -> str:
    compared = discarded = 0
    size = log.count("entry")
    for segment in segments:
        with suppress(FileNotFoundError):  # A reader or an erasure has removed it meanwhile.
            if extent := extent_of(segment, log, size):
                _compare(segment, log, extent)
                compared += len(extent)
            else:
                discarded += 1
    unused = f"; readers will discard {discarded:,} of its files" * bool(discarded)
    return (f"{compared:,} rows equal those rebuilt from the log" if compared else "no rows in use") + unused


def _compare(segment: Path, log: Inspection, extent: range) -> None:
    source = {"segment": pattern_for(segment)}
    with closing(duck.connect()) as connection:
        insert_events(connection, log.records(extent.start, extent.stop))
        try:
            columns = connection.execute(f"DESCRIBE FROM {_SEGMENT}", source).fetchall()
            comparable = columns == connection.execute("DESCRIBE FROM events").fetchall()
            first = connection.execute(_FIRST_DIFFERENCE, source | {"start": extent.start}).fetchone()
        except duckdb.OutOfMemoryException:  # This says nothing about the segment, so it is no damage.
            raise LedgerError(f"there is not enough memory to check {segment}") from None
        except duckdb.Error:
            comparable = False
    if not comparable or first:
        segment.stat()  # One that is gone by now misleads nobody, and an erasure removes them all first.
        at = first[0] if comparable and first else extent.start
        raise Damage("altered", f"the cache differs from entry {at}; delete {segment.parent}", at)
