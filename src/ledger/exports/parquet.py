"""Exports the documented views as Parquet: a folder for each view, and in it one for each day."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from ledger.audit.findings import run_rules
from ledger.chain import cache
from ledger.chain.queries import query
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse, retried_after_erasure
from ledger.config.policy import Policy
from ledger.errors import StorageError
from ledger.exports.parquet_folder import EMPTY_LEDGER, UNKNOWN_DAY, VIEWS, Folder, locked_folder
from ledger.store import Log

_FORMAT = "FORMAT parquet, COMPRESSION zstd"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The description of a Parquet export, saved as `_ledger.json`."""

    ledger: str
    entries: int
    """The size of the log that was exported."""
    content: bool
    filters: list[str]
    """Their names only, since a project or a person is content."""
    rows: dict[str, int]


def write_parquet(
    log: Log, scope: Scope, policy: Policy, destination: Path, *, content: bool, gigabytes: float
) -> Manifest:
    """Replace this ledger's earlier export in the folder, if there is one."""
    if destination.resolve().is_relative_to(log.home.resolve()):
        raise StorageError(f"cannot export to {destination}: it is in the ledger's own folder")
    try:
        # Spill files hold content even if none is exported, so they stay out of the destination.
        with locked_folder(destination) as folder, TemporaryDirectory(prefix="ledger-spill-") as spill:
            folder.check_replaceable(_identity(log))  # Before the work, which may be long.
            settings = {
                "allowed_directories": [str(folder.draft)],
                "temp_directory": spill,
                "memory_limit": f"{gigabytes}GB",
                # Each thread holds rows that cannot spill, so many would use up the limit.
                "threads": max(1, min(int(gigabytes), os.cpu_count() or 1)),
            }
            # Rules compare tasks of different families, so the log cannot be taken in parts.
            with Warehouse(log, scope, policy, **settings) as warehouse:
                manifest = _write_views(warehouse, folder, content=content)
            folder.publish(manifest.ledger, asdict(manifest))
    except OSError as error:
        raise StorageError(f"cannot export to {destination}: {error.strerror or error}") from None
    except duckdb.OutOfMemoryException as error:
        cause = str(error).splitlines()[0]
        raise StorageError(f"the export needs more than {gigabytes:g} GB; raise --memory ({cause})") from None
    except duckdb.IOException as error:
        raise StorageError(f"cannot export to {destination}: {str(error).splitlines()[0]}") from None
    except RuntimeError as error:  # What DuckDB makes of an interrupt during a query.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    return manifest


def _identity(log: Log) -> str:
    """The ledger's id in an export: the hash of its first entry, which never changes and is unique."""
    with log.snapshot() as snapshot:
        return snapshot.subtree_hash(0, 0).hex()[:16] if snapshot.frontier().size else EMPTY_LEDGER


@retried_after_erasure
def _write_views(warehouse: Warehouse, folder: Folder, *, content: bool) -> Manifest:
    for view in VIEWS:  # An earlier attempt may have written what is now erased.
        cache.remove(folder.draft / view)
    run_rules(warehouse)
    connection, ledger = warehouse.connection, _identity(warehouse.log)
    connection.execute(f"CREATE TABLE exported AS SELECT task, whole FROM ({query('export/tasks')})")
    connection.execute("SET VARIABLE with_content = ?", [content])
    connection.execute(query("export/parquet"))
    return Manifest(
        ledger=ledger,
        entries=warehouse.rows("SELECT count(*) AS entries FROM events")[0]["entries"],
        content=content,
        filters=[name for name, value in asdict(warehouse.scope).items() if value is not None],
        rows={view: _write_view(warehouse, view, ledger, folder.draft / view) for view in VIEWS},
    )


def _write_view(warehouse: Warehouse, view: str, ledger: str, target: Path) -> int:
    rows = f"SELECT '{ledger}' AS ledger, * FROM parquet_{view}"
    by_day = f"{_FORMAT}, PARTITION_BY day, FILENAME_PATTERN '{ledger}-{{i}}'"
    [(count,)] = warehouse.connection.execute(f"COPY ({rows}) TO ? ({by_day})", [str(target)]).fetchall()
    if not count:  # Readers take the schema from a file, and fail without one.
        (target / UNKNOWN_DAY).mkdir(parents=True)
        warehouse.connection.execute(
            f"COPY (SELECT * EXCLUDE (day) FROM ({rows}) LIMIT 0) TO ? ({_FORMAT})",
            [str(target / UNKNOWN_DAY / f"{ledger}-0.parquet")],
        )
    return int(count)
