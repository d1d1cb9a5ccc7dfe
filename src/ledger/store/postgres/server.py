"""One log for many hosts. Writers take turns on the row of the head, which keeps the log gapless."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ledger.errors import InvalidSettings, StorageError
from ledger.store.connections import Connection, Rows
from ledger.store.database import Database, Unreachable
from ledger.store.postgres import definitions
from ledger.store.postgres.connection import PostgresConnection
from ledger.store.sqlite import empty_ledger
from ledger.store.tables import metadata

_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A host that freezes in the middle of a write loses the write lock.
_BEGIN_WRITE = """
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '2min';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
"""
_CREATION_LOCK = int.from_bytes(b"ledger")
_EXISTS = """
    SELECT count(*) > 0, current_schema() IS NOT NULL
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname = 'head' AND nspname = ANY (current_schemas(false))
"""
_OWNS = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'payload'::regclass"


class Postgres(Database[PostgresConnection]):
    """A log in a PostgreSQL database."""

    is_on_a_server = True

    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            self._settings = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise InvalidSettings("the ledger's URL is malformed; escape special characters with %") from None
        # Where an "@" in a password is not escaped, the rest of the password is taken for the host.
        if "@" in f"{self._settings.get('host')}{self._settings.get('port')}{self._settings.get('dbname')}":
            raise InvalidSettings("the ledger's URL is malformed; in a password, spell @ as %40 and / as %2F")
        server = ":".join(str(self._settings[part]) for part in ("host", "port") if part in self._settings)
        self.name = f"postgresql://{server}/{self._settings.get('dbname', '')}"
        self._was_found = False

    def exists(self) -> bool:
        with self._lock, self._translating_errors("read"):
            if not self._was_found:
                self._was_found, has_schema = self._execute_reconnecting(_EXISTS).fetchone()
                if not has_schema:  # Else a ledger that the role may not use would look empty.
                    raise Unreachable(f"in {self.name}, the search_path has no schema that this role may use")
            return self._was_found

    def check_may_scrub(self) -> None:
        """Raise unless the role owns the tables. VACUUM would skip them and report success."""
        with self.reading() as connection:
            if not connection.execute(_OWNS).fetchone()[0]:
                raise StorageError(
                    f"permission denied: only the owner of the tables in {self.name} can erase"
                )

    def scrub(self) -> bool:
        with self._lock, self._translating_errors("clean"):
            self._execute_reconnecting("SET lock_timeout = '20s'")
            try:
                self._connection().execute(f"VACUUM FULL {', '.join(definitions.ERASABLE)}")
            except psycopg.errors.LockNotAvailable:
                return False
            finally:
                self.close()
            return True

    def bytes_elsewhere(self) -> int:
        with self._lock, self._translating_errors("read"):
            sizes = (f"pg_total_relation_size(to_regclass('{table}'))" for table in metadata.tables)
            return int(self._execute_reconnecting(f"SELECT {' + '.join(sizes)}").fetchone()[0] or 0)

    def altered_definitions(self) -> list[str]:
        with self.reading() as connection:
            return definitions.missing(connection)

    @contextmanager
    def _read_transaction(self) -> Iterator[Connection]:
        with self._transaction(_BEGIN_READ) if self.exists() else closing(empty_ledger()) as connection:
            yield connection

    @contextmanager
    def _write_transaction(self) -> Iterator[Connection]:
        is_there = self.exists()
        with self._transaction(_BEGIN_WRITE) as connection:
            if not is_there:
                connection.execute("SELECT pg_advisory_xact_lock(?)", (_CREATION_LOCK,))
                if not connection.execute(_EXISTS).fetchone()[0]:
                    definitions.create(connection)
            connection.execute("SELECT FROM head FOR UPDATE")
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        self._execute_reconnecting(begin)
        connection = self._connection()
        try:
            yield connection
        except BaseException:
            with suppress(psycopg.Error):  # Then the connection is lost, and the transaction with it.
                connection.execute("ROLLBACK")
            raise
        connection.execute("COMMIT")

    def _execute_reconnecting(self, statement: str) -> Rows:
        """Run a statement, and reconnect once if the connection broke, as after a server restart."""
        if self._open is not None:
            try:
                return self._open.execute(statement)
            except psycopg.Error:
                self.close()
        return self._connection().execute(statement)

    def _connect(self) -> PostgresConnection:
        return PostgresConnection(self._settings)

    def _abandon(self) -> None:
        # While a child holds the socket, a dead parent's transaction lives on and keeps every writer waiting.
        if self._open is not None:
            self._open.drop_socket()
        super()._abandon()

    @contextmanager
    def _translating_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            is_unreachable = isinstance(
                error, psycopg.OperationalError | psycopg.errors.InsufficientPrivilege
            )
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            raise (Unreachable if is_unreachable else StorageError)(
                f"cannot {action} the ledger in {self.name}: {cause}"
            ) from None
