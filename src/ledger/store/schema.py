"""Creates the tables and their triggers."""

from collections.abc import Iterator
from functools import cache

from sqlalchemy import ClauseElement, Dialect
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable

from ledger.store.connections import Connection
from ledger.store.format import FORMAT
from ledger.store.tables import metadata

_DIALECT = sqlite.dialect()
_REFUSE = "SELECT RAISE(ABORT, 'the ledger is append-only')"

# Each is (name, when it fires). REPLACE deletes without firing a delete trigger, hence those on INSERT.
_TRIGGERS = [
    ("entry_update", "UPDATE ON entry"),
    ("entry_delete", "DELETE ON entry"),
    (
        "entry_replace",
        "INSERT ON entry WHEN EXISTS (SELECT 1 FROM entry WHERE position = NEW.position"
        " OR id = NEW.id OR (task = NEW.task AND number = NEW.number))",
    ),
    ("payload_update", "UPDATE ON payload WHEN NEW.position != OLD.position OR NEW.salt || NEW.data != ''"),
    ("payload_delete", "DELETE ON payload"),
    (
        "payload_replace",
        "INSERT ON payload WHEN EXISTS (SELECT 1 FROM payload WHERE position = NEW.position)",
    ),
    ("subtree_update", "UPDATE ON subtree"),
    ("subtree_delete", "DELETE ON subtree"),
    ("head_update", "UPDATE OF size, frontier ON head WHEN NEW.size <= OLD.size"),
    ("head_delete", "DELETE ON head"),
]


def sql(statement: ClauseElement) -> str:
    """A statement's SQL, with parameters by position, which PostgreSQL can read too."""
    return str(statement.compile(dialect=_DIALECT))


def create_in_sqlite(connection: Connection) -> None:
    for statement in _sqlite_definitions():
        connection.execute(statement)
    begin_log(connection)
    for name, condition in _TRIGGERS:
        connection.execute(f"CREATE TRIGGER no_{name} BEFORE {condition} BEGIN {_REFUSE}; END")


@cache
def _sqlite_definitions() -> tuple[str, ...]:
    """Compiled once, since each read of a ledger that does not exist yet makes an empty one in memory."""
    return tuple(table_definitions(_DIALECT))


def table_definitions(dialect: Dialect) -> Iterator[str]:
    for table in metadata.sorted_tables:
        yield str(CreateTable(table).compile(dialect=dialect))
        yield from sorted(str(CreateIndex(index).compile(dialect=dialect)) for index in table.indexes)


def begin_log(connection: Connection) -> None:
    connection.execute(
        "INSERT INTO head (format, size, frontier, erasures) VALUES (?, 0, ?, 0)", (FORMAT, b"")
    )
