"""One log for many hosts. Writers take turns on the row of the head, which keeps the log gapless."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ledger.errors import InvalidSettings, StorageError
from ledger.store.connections import Connection
from ledger.store.database import OUTCOME_UNKNOWN, Database, Unreachable
from ledger.store.postgres import definitions
from ledger.store.postgres.connection import PostgresConnection
from ledger.store.postgres.watching import NoAnswer
from ledger.store.sqlite import empty_ledger
from ledger.store.tables import metadata

T = TypeVar("T")

# Settings last for one transaction, since a pooler hands the session on. The user's own lock_timeout stands.
_LIMIT_LOCK_WAITS = (
    "SELECT set_config('lock_timeout', '30s', true) WHERE current_setting('lock_timeout') = '0'"
)
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_LIMIT_LOCK_WAITS}"
# A host that freezes in the middle of a write loses the write lock.
_BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '2min';
    {_LIMIT_LOCK_WAITS};
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
"""
_CREATION_LOCK = int.from_bytes(b"ledger")
_EXISTS = """
    SELECT count(*) > 0, current_schema() IS NOT NULL
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname = 'head' AND nspname = ANY (current_schemas(false))
"""
_OWNS = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'payload'::regclass"
_SCRUB_LOCK_TIMEOUT = "lock_timeout = '20s'"

# Keyed by words of PgBouncer's own errors, which do not name it.
_POOLER_HINTS = {
    "unsupported startup parameter": "PgBouncer passes on no `options`; set them with ALTER ROLE … SET",
    "statement pooling mode": "PgBouncer needs the pool_mode transaction or session",
}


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
        self._unanswered_at = -math.inf

    def exists(self) -> bool:
        with self._using("read"):
            if not self._was_found:
                ((self._was_found, has_schema),) = self._reconnecting(
                    lambda each: each.execute_prompt(_EXISTS)
                )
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
        with self._using("clean"):
            try:
                self._rewrite_tables()
            except psycopg.errors.LockNotAvailable:
                return False
            finally:
                self.close()
            return True

    def _rewrite_tables(self) -> None:
        with self._transaction(_BEGIN_READ) as connection:
            is_pooled = connection.is_pooled
        if is_pooled:
            # Here a setting needs a transaction. VACUUM cannot run in one, and CLUSTER rewrites as it does.
            for table in definitions.ERASABLE:
                with self._transaction(f"BEGIN; SET LOCAL {_SCRUB_LOCK_TIMEOUT}") as connection:
                    connection.execute(f"CLUSTER {table} USING {table}_pkey")
        else:
            connection.execute(f"SET {_SCRUB_LOCK_TIMEOUT}")
            connection.execute(f"VACUUM FULL {', '.join(definitions.ERASABLE)}")

    def bytes_elsewhere(self) -> int:
        with self._using("read"), self._transaction(_BEGIN_READ) as connection:
            sizes = (f"pg_total_relation_size(to_regclass('{table}'))" for table in metadata.tables)
            ((total,),) = connection.execute(f"SELECT {' + '.join(sizes)}")
            return int(total or 0)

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
        with self._transaction(_BEGIN_WRITE, writes=True) as connection:
            if not is_there:
                connection.execute("SELECT pg_advisory_xact_lock(?)", (_CREATION_LOCK,))
                ((is_there, _),) = connection.execute(_EXISTS)
                if not is_there:
                    definitions.create(connection)
            connection.execute("SELECT FROM head FOR UPDATE")
            yield connection

    @contextmanager
    def _transaction(self, begin: str, *, writes: bool = False) -> Iterator[PostgresConnection]:
        self._reconnecting(lambda each: each.begin(begin))
        connection = self._connection()
        try:
            yield connection
        except BaseException:
            try:
                connection.execute("ROLLBACK")
            except psycopg.Error:  # The transaction ends with its connection.
                connection.close()
            raise
        try:
            connection.execute("COMMIT")
        except psycopg.Error as error:
            if writes:
                error.add_note(OUTCOME_UNKNOWN)
            raise

    def _reconnecting(self, start: Callable[[PostgresConnection], T]) -> T:
        """Start on the connection, and reconnect once if it broke, as after a server restart."""
        if self._open is not None:
            try:
                return start(self._open)
            except NoAnswer:
                raise
            except psycopg.Error:
                self.close()
        return start(self._connection())

    def _connect(self) -> PostgresConnection:
        return PostgresConnection(self._settings, self.name)

    def _abandon(self) -> None:
        # While a child holds the socket, a dead parent's transaction lives on and keeps every writer waiting.
        if self._open is not None:
            self._open.drop_socket()
        super()._abandon()

    @contextmanager
    def _using(self, action: str) -> Iterator[None]:
        """Threads that queue behind one that gets no answer share its failure, and do not each wait anew."""
        queued_at = time.monotonic()
        with super()._using(action):
            if self._unanswered_at > queued_at:
                raise NoAnswer
            try:
                yield
            except NoAnswer:
                self._unanswered_at = time.monotonic()
                raise

    @contextmanager
    def _translating_errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            is_unreachable = isinstance(
                error, psycopg.OperationalError | psycopg.errors.InsufficientPrivilege
            )
            raise (Unreachable if is_unreachable else StorageError)(
                f"cannot {action} the ledger in {self.name}: {_cause(error)}"
            ) from None


def _cause(error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.LockNotAvailable):
        return "another session held a lock for longer than lock_timeout, by default 30 seconds. Try again."
    cause = error.diag.message_primary or str(error).partition("\n")[0]
    hints = (hint for words, hint in _POOLER_HINTS.items() if words in str(error))
    return ". ".join((cause, *hints, *getattr(error, "__notes__", ())))
