"""Creates the tables and triggers in PostgreSQL, and checks that they are still in place."""

from sqlalchemy.dialects import postgresql

from ledger.store import schema
from ledger.store.connections import Connection
from ledger.store.tables import metadata

_REFUSE = "BEGIN RAISE EXCEPTION 'the ledger is append-only'; END"
_TRIGGERS = {
    "no_entry_change": "UPDATE OR DELETE OR TRUNCATE ON entry",
    "no_subtree_change": "UPDATE OR DELETE OR TRUNCATE ON subtree",
    "no_payload_delete": "DELETE OR TRUNCATE ON payload",
    "no_payload_update": "UPDATE ON payload FOR EACH ROW"
    " WHEN (NEW.position != OLD.position OR NEW.salt || NEW.data != '')",
    "no_head_delete": "DELETE OR TRUNCATE ON head",
    "no_head_update": "UPDATE OF size, frontier ON head FOR EACH ROW WHEN (NEW.size <= OLD.size)",
}
# The planner would keep samples of these columns, out of an erasure's reach.
ERASABLE = {
    "payload": "data",
    "evidence": "data",
    "original": "data",
    "pseudonym": "name",
    "pending": "content",
}

_ACTIVE_DEFINITIONS = """
    SELECT tgname::text FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
    WHERE tgrelid = to_regclass(?) AND NOT tgisinternal AND tgenabled IN ('O', 'A') AND prosrc = ?
    UNION ALL
    SELECT relname::text FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
    WHERE indrelid = to_regclass(?) AND indisvalid
"""


def create(connection: Connection) -> None:
    for statement in schema.table_definitions(postgresql.dialect()):  # type: ignore[no-untyped-call]
        # Ids are looked up by their beginning, which needs the order of bytes.
        connection.execute(statement.replace(" VARCHAR", ' VARCHAR COLLATE "C"'))
    schema.begin_log(connection)
    connection.execute(f"CREATE FUNCTION ledger_refuse() RETURNS trigger LANGUAGE plpgsql AS $${_REFUSE}$$")
    for name, condition in _TRIGGERS.items():
        connection.execute(f"CREATE TRIGGER {name} BEFORE {condition} EXECUTE FUNCTION ledger_refuse()")
    for table, column in ERASABLE.items():
        connection.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def missing(connection: Connection) -> list[str]:
    """The triggers and indexes that were dropped or switched off."""
    expected = {*_TRIGGERS}
    for table in metadata.sorted_tables:
        expected |= {f"{table.name}_pkey", *(str(index.name) for index in table.indexes)}
    for name in metadata.tables:
        expected -= {active for (active,) in connection.execute(_ACTIVE_DEFINITIONS, (name, _REFUSE, name))}
    return sorted(expected)
