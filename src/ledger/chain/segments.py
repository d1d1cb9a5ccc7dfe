"""The log as Parquet segments in the cache, for SQL over all of it. Readers bring them up to date.

A segment's name holds its range, the number of erasures before it, and a hash over its bytes, its columns and
its last entry. So one that is damaged, outdated or from another log is never used.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import duckdb

from ledger.chain import cache
from ledger.chain.duck import Connection
from ledger.chain.event_rows import insert_events
from ledger.chain.queries import query
from ledger.store import Log, Snapshot

SEGMENT_ENTRIES = 8192
_NAME = re.compile(r"(?P<start>\d{12})-(?P<end>\d{12})-(?P<erasures>\d+)-\w{32}\.parquet")


def load(log: Log, connection: Connection) -> list[Path]:
    """Return segments, and leave all other entries up to the newest in the `events` table.

    Only full segments are returned, since the next reader replaces the last, partial one.
    """
    if not _size(log):
        return []
    with cache.locked(log.home):
        segments, size = _Segments(log, connection, cache.folder_of(log.home)), _size(log)
        full = []
        for start in range(0, size, SEGMENT_ENTRIES):
            end = min(start + SEGMENT_ENTRIES, size)
            segment = segments.up_to_date(start, end)
            if segment and end - start == SEGMENT_ENTRIES:
                full.append(segment)
                connection.execute("DELETE FROM events WHERE position >= ?", [start])
        segments.remove_others()
    return full


def extent_of(segment: Path, log: Snapshot, size: int) -> range | None:
    """The entries that readers take from this file, if any."""
    if not (named := _NAME.fullmatch(segment.name)):
        return None
    start, end = int(named["start"]), int(named["end"])
    if start % SEGMENT_ENTRIES or not start < end <= min(start + SEGMENT_ENTRIES, size):
        return None
    with suppress(OSError):
        if segment.name == _name(segment, range(start, end), log.erasures(), log.subtree_hash(0, end - 1)):
            return range(start, end)
    return None


def _name(file: Path, extent: range, erasures: int, last_leaf: bytes) -> str:
    check = hashlib.sha256(query("schema/events").encode() + last_leaf)
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, lambda: check).hexdigest()
    return f"{extent.start:012}-{extent.stop:012}-{erasures}-{digest[:32]}.parquet"


class _Segments:
    """The segment files in the cache folder, during one refresh."""

    def __init__(self, log: Log, connection: Connection, folder: Path) -> None:
        self._log, self._connection, self._folder = log, connection, folder
        self._present = {path.name for path in folder.glob("*")}
        self._current: set[str] = set()
        with log.snapshot() as snapshot:  # Before any row is read, so that none is older than its name says.
            self._erasures = snapshot.erasures()

    def up_to_date(self, start: int, end: int) -> Path | None:
        """The current segment for this range, or None if it cannot be written.

        Unless a full segment was already there, its entries are also left in `events`.
        """
        segment, cached = self._longest(start, end)
        if segment and cached - start < SEGMENT_ENTRIES:
            rows = "FROM read_parquet(?, hive_partitioning = false)"
            self._connection.execute(f"INSERT INTO events {rows}", [pattern_for(segment)])
        if cached < end:
            with self._log.snapshot() as snapshot:
                insert_events(self._connection, snapshot.records(cached, end))
            segment = self._write(start, end)
        if segment:
            self._current.add(segment.name)
        return segment

    def remove_others(self) -> None:
        for name in self._present - self._current:
            if re.match(r"\d{12}-|draft-", name):
                with suppress(OSError):
                    cache.remove(self._folder / name)

    def _longest(self, start: int, end: int) -> tuple[Path | None, int]:
        beginning_here = (name for name in self._present if name.startswith(f"{start:012}-"))
        for name in sorted(beginning_here, reverse=True):
            with self._log.snapshot() as snapshot:
                if extent := extent_of(self._folder / name, snapshot, end):
                    return self._folder / name, extent.stop
        return None, start

    def _write(self, start: int, end: int) -> Path | None:
        draft = self._folder / f"draft-{os.getpid()}"
        try:
            draft.touch(mode=0o600)
            rows = f"FROM events WHERE position >= {start} ORDER BY kind, position"
            options = "FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false"
            self._connection.execute(f"COPY ({rows}) TO ? ({options})", [str(draft)])
            draft.chmod(0o600)
            with self._log.snapshot() as snapshot:
                last_leaf = snapshot.subtree_hash(0, end - 1)
            return draft.rename(self._folder / _name(draft, range(start, end), self._erasures, last_leaf))
        except (OSError, duckdb.IOException):  # A full disk, or a cache deleted just now. Memory will do.
            self._present.add(draft.name)
            return None


def pattern_for(path: Path) -> str:
    """The path with its wildcards escaped, since DuckDB reads a path as a glob."""
    return "".join(f"[{character}]" if character in "*?[" else character for character in str(path))


def _size(log: Log) -> int:
    with log.snapshot() as snapshot:
        return snapshot.frontier().size
