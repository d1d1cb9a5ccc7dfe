"""Brings a ledger of an earlier format up to date, when it is first opened."""

import sqlite3
from collections.abc import Callable

from ledger.errors import NewerFormat, StorageError
from ledger.store.connections import Connection
from ledger.store.format import FORMAT

# Each role may do with the new table what it may do with the evidence.
_GRANTS_ON_EVIDENCE = """
    SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM pg_class, aclexplode(relacl) WHERE pg_class.oid = 'evidence'::regclass
"""
_OWNER = """
    SELECT relowner::regrole::text, pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'entry'::regclass
"""


def _add_originals(connection: Connection) -> None:
    create = "CREATE TABLE original (position {} NOT NULL, data {} NOT NULL, PRIMARY KEY (position))"
    if isinstance(connection, sqlite3.Connection):
        connection.execute(create.format("INTEGER", "BLOB"))
    else:
        owner = _own_role(connection)
        connection.execute(create.format("BIGINT", "BYTEA"))
        connection.execute("ALTER TABLE original ALTER data SET STATISTICS 0")
        connection.execute(f"ALTER TABLE original OWNER TO {owner}")
        for privilege, role in connection.execute(_GRANTS_ON_EVIDENCE).fetchall():
            connection.execute(f"GRANT {privilege} ON original TO {role}")
    connection.execute(
        "CREATE INDEX erasure_by_task ON entry (task) WHERE kind IN ('content.erased', 'original.erased')"
    )


def _add_projects_of_tokens(connection: Connection) -> None:
    if isinstance(connection, sqlite3.Connection):
        connection.execute("ALTER TABLE token ADD COLUMN projects VARCHAR")
    else:
        _own_role(connection)
        connection.execute('ALTER TABLE token ADD COLUMN projects VARCHAR COLLATE "C"')


def _own_role(connection: Connection) -> str:
    """The role that owns the tables in PostgreSQL. Raises unless this connection has it."""
    owner, is_owner = connection.execute(_OWNER).fetchone()
    if not is_owner:
        raise StorageError(
            f"the ledger has format {_format(connection, 'it')}, and only the role {owner} can migrate it."
            " Run `ledger status` as that role once."
        )
    return str(owner)


STEPS: dict[int, Callable[[Connection], None]] = {1: _add_originals, 2: _add_projects_of_tokens}
"""Keyed by the format that each migrates from. A step runs on both databases, and never changes an entry."""


def is_current(connection: Connection, name: str) -> bool:
    return _format(connection, name) == FORMAT


def upgrade(connection: Connection, name: str) -> None:
    """Migrate to the current format within the caller's write transaction, so that it is atomic."""
    for found in range(_format(connection, name), FORMAT):
        STEPS[found](connection)
        connection.execute("UPDATE head SET format = ?", (found + 1,))


def _format(connection: Connection, name: str) -> int:
    (found,) = connection.execute("SELECT max(format) FROM head").fetchone()
    if not isinstance(found, int) or found < 1:
        raise StorageError(f"{name} is not a ledger: it has no format version")
    if found > FORMAT:
        raise NewerFormat(
            f"{name} has format {found}, and this version reads up to format {FORMAT}."
            " Upgrade delegation-ledger. Nothing was changed."
        )
    return found
