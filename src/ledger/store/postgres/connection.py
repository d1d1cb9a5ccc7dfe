"""Makes a psycopg connection take the store's statements and values."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader

from ledger.store.postgres.watching import Watchdog, connect

# A server that is gone must not hold a caller for ever. The URL can say otherwise.
_DEFAULTS: dict[str, Any] = {
    "application_name": "ledger",
    "connect_timeout": "4",
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
_ROWS_PER_FETCH = 500
_RUNS_BEFORE_PREPARING = 5

# Without any handler, Python would print the driver's warning about a lost connection beside our error.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class PostgresConnection:
    """A psycopg connection with the store's `Connection` interface."""

    def __init__(self, settings: dict[str, Any], name: str) -> None:
        settings = _DEFAULTS | settings | {"client_encoding": "utf8"}
        self._watchdog = Watchdog(settings, name)
        self._driver = connect(settings, self._watchdog.on_silence)
        self._driver.adapters.register_dumper(str, _TextDumper)
        self._driver.adapters.register_loader("varchar", _TextLoader)
        self._names = (f"rows_{number}" for number in count())

    @property
    def is_pooled(self) -> bool:
        """Whether a pooler such as PgBouncer is in between, which shows in a made-up process id."""
        return self._watchdog.session != self._driver.info.backend_pid

    def begin(self, statements: str) -> None:
        """Begin a transaction with these statements, and learn which session has it."""
        cursor = self.execute_prompt(f"{statements}; SELECT pg_backend_pid()")
        while cursor.nextset():
            pass
        ((self._watchdog.session,),) = cursor
        # The next transaction may get another of a pooler's sessions, which lacks what this one prepared.
        self._driver.prepare_threshold = None if self.is_pooled else _RUNS_BEFORE_PREPARING

    def execute_prompt(self, statement: str) -> psycopg.Cursor[Any]:
        """Run a statement that takes no time and waits for no lock."""
        self._watchdog.expects_prompt_answer = True
        try:
            return self.execute(statement)
        finally:
            self._watchdog.expects_prompt_answer = False

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> psycopg.Cursor[Any]:
        return self._driver.execute(
            _with_psycopg_placeholders(statement) if parameters else statement.encode(), parameters or None
        )

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> None:
        if rows := list(rows):
            self._driver.cursor().executemany(_with_psycopg_placeholders(statement), rows)

    def stream(self, statement: str, parameters: Sequence[Any] = (), /) -> Iterator[Any]:
        with self._driver.cursor(next(self._names), binary=False) as cursor:
            cursor.itersize = _ROWS_PER_FETCH
            yield from cursor.execute(_with_psycopg_placeholders(statement), parameters)

    def close(self) -> None:
        self._driver.close()

    def drop_socket(self) -> None:
        """Let go of the socket without telling the server, as a forked child must.

        The descriptor is pointed at /dev/null and not closed, because the driver still owns it.
        """
        with suppress(psycopg.OperationalError), Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), self._driver.fileno(), inheritable=False)


@cache
def _with_psycopg_placeholders(statement: str) -> bytes:
    return statement.replace("%", "%%").replace("?", "%s").encode()


class _TextDumper(Dumper):
    """Escapes NUL, which a name can hold and PostgreSQL's text cannot. Order and prefixes are kept."""

    def dump(self, obj: str) -> bytes:
        return obj.encode().replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _TextLoader(Loader):
    """Undoes the escaping of `_TextDumper`."""

    def load(self, data: Buffer) -> str:
        return bytes(data).replace(b"\1\1", b"\0").replace(b"\1\2", b"\1").decode()
