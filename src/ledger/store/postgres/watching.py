"""Ends the wait for a statement if the server is frozen or the work is cancelled, and for no other reason.

A time limit could not tell a frozen server from a long `VACUUM`. So while a statement brings no answer,
a second connection asks what it is waiting for. The server is frozen only if that brings no answer either.
"""

import select
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import timeout_from_conninfo

from ledger.store import cancellation
from ledger.store.database import logger

T = TypeVar("T")
OnSilence = Callable[["WatchedConnection", float], None]
"""Gets a connection and the seconds since its last sign of life. If it raises, the connection is closed."""

_QUIET_SECONDS = 1
_SECONDS_BETWEEN_PROBES = 5
_CANCEL_SECONDS = 2


class NoAnswer(psycopg.OperationalError):
    """The server is frozen or cut off. Trying again at once would only take as long again."""

    def __init__(self) -> None:
        super().__init__("the database does not answer, or a pooler before it has no free session")


class WatchedConnection(psycopg.Connection[Any]):
    """A psycopg connection that calls a function, ten times a second, while it hears nothing."""

    on_silence: OnSilence

    def has_input(self) -> bool:
        socket = select.poll()
        socket.register(self.fileno(), select.POLLIN)
        return bool(socket.poll(0))

    def wait(self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, exchange: PQGen[T]) -> PQGen[T]:
        try:
            wanted, heard_at = next(exchange), time.monotonic()
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                else:
                    self._hear_nothing(time.monotonic() - heard_at)
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result

    def _hear_nothing(self, seconds: float) -> None:
        try:
            cancellation.check()
            self.on_silence(self, seconds)
        except BaseException as error:
            # Before libpq 17, a request to cancel would itself wait for a frozen server without end.
            if not isinstance(error, NoAnswer) and psycopg.capabilities.has_cancel_safe():
                with suppress(psycopg.Error):
                    self.cancel_safe(timeout=_CANCEL_SECONDS)
            self.close()
            raise


def connect(settings: dict[str, Any], on_silence: OnSilence) -> WatchedConnection:
    try:
        connection = WatchedConnection.connect(**settings, autocommit=True, prepare_threshold=None)
    except psycopg.errors.ConnectionTimeout:
        raise NoAnswer from None
    connection.on_silence = on_silence
    return connection


class Watchdog:
    """Looks into the silences of one connection."""

    def __init__(self, settings: dict[str, Any], name: str) -> None:
        self._settings, self._name = settings, name
        self.session: int | None = None
        """The process on the server that has the connection's transaction."""
        self.expects_prompt_answer = False
        """Whether the statement cannot take long, so that a live server's silence means a lost connection."""
        self._next_probe, self._silence = float(_QUIET_SECONDS), 0.0
        self._blockers: list[int] = []

    def on_silence(self, connection: WatchedConnection, silence: float) -> None:
        if silence < self._silence:
            self._next_probe, self._blockers = _QUIET_SECONDS, []
        self._silence = silence
        if silence < self._next_probe:
            return
        if self.expects_prompt_answer and self._next_probe > _QUIET_SECONDS:
            raise psycopg.OperationalError("the database answers others, but not this connection")
        began, blockers = time.monotonic(), self._probe(connection)
        if blockers and not self._blockers:
            holder = f"the session with the process id {blockers[0]}"
            logger.warning("waiting for a lock in %s, behind %s", self._name, holder)
            self._blockers = blockers
        pause = _QUIET_SECONDS if self.expects_prompt_answer else _SECONDS_BETWEEN_PROBES
        self._next_probe = silence + time.monotonic() - began + pause

    def _probe(self, waiting: WatchedConnection) -> list[int]:
        """The sessions that block ours. Raises NoAnswer after the connection's `connect_timeout`."""
        timeout = timeout_from_conninfo(self._settings)

        def give_up(_: WatchedConnection, silence: float) -> None:
            """A pooler takes a connection even if the server is frozen, or none of its sessions is free."""
            if silence > timeout or waiting.has_input():
                raise NoAnswer

        try:
            with closing(connect(self._settings, give_up)) as probe:
                ((blockers,),) = probe.execute("SELECT pg_blocking_pids(%s::integer)", [self.session])
        except NoAnswer:
            if waiting.has_input():
                return []
            raise
        except psycopg.Error:  # A refusal, as for too many connections, is a sign of life.
            return []
        return list(blockers or ())
