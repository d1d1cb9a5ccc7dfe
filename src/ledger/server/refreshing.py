"""Refreshes the read model whenever the log falls quiet, so that a request seldom has to."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ledger.chain.engine import Engine
from ledger.errors import LedgerError
from ledger.readmodel.model import read
from ledger.server.refusals import logger
from ledger.store import Log
from ledger.store.cancellation import Cancellation, Cancelled

_QUIET_SECONDS = 0.5
# Beside a long session that keeps growing, refreshing takes at most a fifth of the time.
_PAUSE_PER_SECOND_OF_WORK = 4


@contextmanager
def refreshing(log: Log) -> Iterator[None]:
    """Refresh in a thread while the block runs. The log is this thread's own, and is closed at the end."""
    stopping, cancellation = threading.Event(), Cancellation()

    def refresh() -> None:
        with closing(log), suppress(Cancelled), cancellation.applied():
            _keep_current(log, stopping)

    thread = threading.Thread(target=refresh)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        cancellation.cancel()
        thread.join()


def _keep_current(log: Log, stopping: threading.Event) -> None:
    earlier = refreshed = (0, 0)

    def is_quiet() -> bool:
        return not stopping.is_set() and _extent(log) == earlier

    with closing(Engine()) as engine:
        while not stopping.wait(_QUIET_SECONDS):
            try:
                if not is_quiet():
                    earlier = _extent(log)
                elif refreshed != earlier:
                    refreshed, began = earlier, time.monotonic()
                    read(log, engine, lambda model: model.refresh(is_quiet))
                    stopping.wait((time.monotonic() - began) * _PAUSE_PER_SECOND_OF_WORK)
            except LedgerError as error:  # The next request that reads meets it too, and reports it.
                logger.debug("%s", error)


def _extent(log: Log) -> tuple[int, int]:
    with log.snapshot() as snapshot:
        return snapshot.frontier().size, snapshot.erasures()
