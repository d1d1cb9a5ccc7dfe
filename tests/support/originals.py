"""Looks at originals from outside: every byte that a ledger stores, decompressed."""

import sqlite3
import zlib
from contextlib import closing, suppress

import duckdb
import psycopg
import zstandard

from ledger.ingest.originals.restoring import kept_logs, restore
from ledger.store.tables import metadata


def chunks(ledger):
    with ledger._log.snapshot() as snapshot:
        return [record for record in snapshot.of_kind("original.kept") if record.content]


def kept_text(ledger):
    found = chunks(ledger)
    with ledger._log.snapshot() as snapshot:
        return b"".join(map(snapshot.originals.text, found))


def restored(ledger, folder):
    """The bytes of each kept file, by the path of its source, and whether all are complete."""
    logs = [restore(ledger._log, kept, folder) for kept in kept_logs(ledger._log)]
    files = {source: copy.read_bytes() for log in logs for copy, source in log.sources.items()}
    return files, all(log.complete for log in logs)


def everything(ledger):
    """The files as they are, and each value of each table and cache segment as it is once unpacked."""
    files = [path for path in ledger.home.rglob("*") if path.is_file()]
    found = [path.read_bytes() for path in files]
    for segment in (path for path in files if path.suffix == ".parquet"):
        found.append(
            str(duckdb.connect().execute("FROM read_parquet(?)", [str(segment)]).fetchall()).encode()
        )
    url = ledger._log.url
    with closing(psycopg.connect(url) if url else sqlite3.connect(ledger.home / "ledger.db")) as database:
        rows = [row for table in metadata.tables for row in database.execute(f"SELECT * FROM {table}")]
    return b"\n".join([*found, *(_unpacked(value) for row in rows for value in row)])


def _unpacked(value):
    if not isinstance(value, bytes):
        return str(value).encode()
    for decompress in (zlib.decompress, zstandard.decompress):
        with suppress(zlib.error, zstandard.ZstdError):
            return decompress(value)
    return value


def position_of(ledger, kind, **fields):
    with ledger._log.snapshot() as snapshot:
        records = list(snapshot.of_kind(kind))
    return next(record.position for record in records if fields.items() <= record.fields.items())
