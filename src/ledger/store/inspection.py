"""Raw access to the tables, for verification. In a tampered file, a column may hold a value of any type."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, cast

import orjson

from ledger.errors import StorageError
from ledger.store.connections import Connection
from ledger.store.copying import copy_from_postgres
from ledger.store.database import Unreachable
from ledger.store.entries import Record
from ledger.store.opening import open_postgres
from ledger.store.snapshot import ReadSnapshot
from ledger.store.sqlite import Sqlite, SqliteConnection, connect, empty_ledger

Row = tuple[Any, ...]

_ENTRIES = """
    SELECT position, leaf, canonical, salt, compressed, data, id, task, number, kind
    FROM entry LEFT JOIN payload USING (position) WHERE instr(canonical, ?) OR ? ORDER BY position
"""
_STRAY_PAYLOAD = "SELECT min(position) FROM payload WHERE position NOT IN (SELECT position FROM entry)"
_MISNUMBERED = """
    SELECT position, number, due
    FROM (SELECT position, number, row_number() OVER (PARTITION BY task ORDER BY position) AS due FROM entry)
    WHERE number != due ORDER BY position
"""
_WRONGLY_ERASED = """
    WITH listed AS (
        SELECT named.position
        FROM entry AS erasure
        CROSS JOIN json_each(CAST(erasure.canonical AS TEXT), '$.events') AS event
        CROSS JOIN entry AS named ON named.id = event.value
        WHERE erasure.kind IN ('content.erased', 'original.erased')
            AND named.task = erasure.task AND named.position < erasure.position
    )
    SELECT position, salt = x'' FROM payload WHERE (salt = x'') != (position IN listed) ORDER BY position
"""
# Beside max(), SQLite takes the other columns from the row that has the maximum: the latest event counts.
_MISINDEXED_TASK = """
    WITH counting AS (
        SELECT position, task, kind, canonical FROM entry
        WHERE kind IN ('task.started', 'task.spawned')
            AND json_extract(CAST(canonical AS TEXT), '$.needs_confirmation') IS NOT true
        UNION ALL
        SELECT confirmation.position, entry.task, entry.kind, entry.canonical
        FROM entry AS confirmation
        CROSS JOIN entry ON entry.id = json_extract(CAST(confirmation.canonical AS TEXT), '$.event')
        WHERE confirmation.kind = 'entry.confirmed' AND entry.kind IN ('task.started', 'task.spawned')
            AND json_extract(CAST(confirmation.canonical AS TEXT), '$.needs_confirmation') IS NOT true
    ), stated AS (
        SELECT position, task, kind,
            json_extract(CAST(canonical AS TEXT), '$.parent') AS parent,
            json_extract(CAST(canonical AS TEXT), '$.child') AS child,
            source_id_in(CAST(canonical AS BLOB)) AS source_id
        FROM counting
    ), links AS (
        SELECT position, child AS id, task AS parent FROM stated WHERE kind = 'task.spawned'
        UNION ALL SELECT position, task, parent FROM stated WHERE kind = 'task.started' AND parent NOT NULL
    ), due AS (
        -- A grouping, since SQLite may join subqueries without an index, in quadratic time.
        SELECT id, max(parent), max(source_id)
        FROM (
            SELECT DISTINCT task AS id, NULL AS parent, NULL AS source_id, NULL AS latest
            FROM entry WHERE kind NOT IN ('original.kept', 'original.erased')
            UNION ALL SELECT parent, NULL, NULL, NULL FROM links
            UNION ALL SELECT id, parent, NULL, max(position) FROM links GROUP BY id
            UNION ALL SELECT task, NULL, source_id, max(position) FROM stated
            WHERE kind = 'task.started' AND source_id NOT NULL GROUP BY task
        )
        GROUP BY id
    ), stored AS (SELECT id, parent, source_id FROM task)
    SELECT id, max(is_due), max(NOT is_due) FROM (
        SELECT id, 1 AS is_due FROM (SELECT * FROM due EXCEPT SELECT * FROM stored)
        UNION ALL SELECT id, 0 FROM (SELECT * FROM stored EXCEPT SELECT * FROM due)
    ) GROUP BY id
"""

# These say that the file cannot be reached, and nothing about what it holds.
_ENVIRONMENT_ERRORS = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}


class Inspection(ReadSnapshot):
    """A snapshot with the raw queries that the verification checks need."""

    def __init__(self, connection: SqliteConnection, altered_at_origin: Sequence[str] = ()) -> None:
        super().__init__(connection)
        connection.text_factory = lambda text: text.decode(errors="backslashreplace")
        connection.execute("PRAGMA temp_store = FILE")  # The checks sort the whole log.
        # SQLite's own JSON functions can cut a text at its first NUL.
        connection.create_function("source_id_in", 1, lambda entry: orjson.loads(entry).get("source_id"))
        self._altered_at_origin = altered_at_origin
        self._execute: Callable[..., sqlite3.Cursor] = connection.execute
        self.count("head")  # The view is fixed by the first read.

    def entries(self) -> Iterator[tuple[Record, Row]]:
        """Every record with its look-up columns: id, task, number and kind."""
        return ((Record(*row[:6]), row[6:]) for row in self._execute(_ENTRIES, (b"", True)))

    def records_with(self, text: bytes) -> Iterator[Record]:
        """The records whose canonical JSON contains these bytes."""
        return (Record(*row[:6]) for row in self._execute(_ENTRIES, (text, False)))

    def leaves(self) -> Iterator[bytes]:
        return (leaf for (leaf,) in self._execute("SELECT leaf FROM entry ORDER BY position"))

    def rows(self, table: str, columns: str) -> Iterator[Row]:
        return self._execute(f"SELECT {columns} FROM {table}")

    def count(self, table: str) -> int:
        return int(next(self.rows(table, "count(*)"))[0])

    def count_erased(self) -> int:
        return int(next(self.rows("payload", "total(salt = x'')"))[0])

    def stray_payload(self) -> int | None:
        position: int | None = self._execute(_STRAY_PAYLOAD).fetchone()[0]
        return position

    def misnumbered(self) -> Iterator[Row]:
        """The entries with a wrong number in their task: position, number, and expected number."""
        return self._execute(_MISNUMBERED)

    def wrongly_erased(self) -> Iterator[Row]:
        """Where a payload and the erasures on record disagree: the position, and whether it is empty."""
        return self._execute(_WRONGLY_ERASED)

    def misindexed_tasks(self) -> Iterator[Row]:
        """Wrong rows of the task index: the id, whether entries name it, whether it is indexed."""
        return self._execute(_MISINDEXED_TASK)

    def file_faults(self) -> Iterator[str]:
        """SQLite's own check of its pages, and of each index against its table."""
        return (fault for (fault,) in self._execute("PRAGMA integrity_check(1)") if fault != "ok")

    def altered_definitions(self) -> list[str]:
        """The tables, indexes, triggers and views that are not as a new ledger has them."""
        with closing(empty_ledger()) as new:
            differing = {name for name, _ in _definitions(new) ^ _definitions(self._connection)}
        return sorted({*differing, *self._altered_at_origin})


@contextmanager
def inspecting(home: Path, url: str | None = None) -> Iterator[Inspection]:
    """Open a log for inspection. PostgreSQL is first copied to a temporary SQLite file.

    That way, no check relies on the server.
    """
    if url:
        with closing(open_postgres(url)) as server, closing(connect("")) as copy:
            copy_from_postgres(server, copy)
            yield Inspection(copy, server.altered_definitions())
    else:
        with closing(Sqlite(home)) as database, database.reading() as connection:
            yield Inspection(cast(SqliteConnection, connection))


@contextmanager
def translating_sqlite_errors() -> Iterator[None]:
    """Lets one failed look-up be reported as a StorageError while the view stays open for the next."""
    try:
        yield
    except sqlite3.Error as error:
        raise StorageError(str(error)) from error


@contextmanager
def seen_set() -> Iterator[Callable[[str], bool]]:
    """A function that says whether it sees a value for the first time. Unlike a set, it spills to disk."""
    with closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE seen (value TEXT PRIMARY KEY) WITHOUT ROWID")
        yield lambda value: seen.execute("INSERT OR IGNORE INTO seen VALUES (?)", (value,)).rowcount == 1


def is_environment_error(error: BaseException) -> bool:
    """Whether the cause is the machine, such as a permission or a full disk, and not the ledger's content."""
    cause = error.__cause__ or error.__context__
    return (
        isinstance(error, Unreachable)
        or isinstance(cause, OSError)
        or getattr(cause, "sqlite_errorcode", 0) & 0xFF in _ENVIRONMENT_ERRORS
    )


def _definitions(connection: Connection) -> set[tuple[str, str]]:
    rows = connection.execute("SELECT name, sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_stat?'")
    return {(str(name), "".join(str(statement).split())) for name, statement in rows}
