"""Creates the tables and their triggers, and turns statements into the SQL that the driver runs."""

import sqlite3
from collections.abc import Iterator

from sqlalchemy import ClauseElement
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable

from ledger.store.tables import FORMAT, metadata

_DIALECT = sqlite.dialect()
_REFUSE = "SELECT RAISE(ABORT, 'the ledger is append-only')"

# Each is (name, when it fires). REPLACE deletes without firing a delete trigger, hence those on INSERT.
_REFUSALS = [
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
    """Compile once and run on the driver: the ORM costs twelve times as much for each append."""
    return str(statement.compile(dialect=_DIALECT))


def create(connection: sqlite3.Connection) -> None:
    for statement in _definitions():
        connection.execute(statement)
    connection.execute("INSERT INTO head (format, size, frontier) VALUES (?, 0, x'')", (FORMAT,))


def _definitions() -> Iterator[str]:
    for table in metadata.sorted_tables:
        yield sql(CreateTable(table))
        yield from sorted(sql(CreateIndex(index)) for index in table.indexes)
    for name, occasion in _REFUSALS:
        yield f"CREATE TRIGGER no_{name} BEFORE {occasion} BEGIN {_REFUSE}; END"
