"""Runs a job periodically, beside a command that keeps running."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ledger.errors import LedgerError

_MIN_PAUSE = 0.1

logger = logging.getLogger("ledger")


@contextmanager
def repeated(job: Callable[[], object], seconds: float) -> Iterator[None]:
    """Run a job periodically in a thread while the block runs, and once more at its end."""
    stopping = threading.Event()

    def repeat() -> None:
        is_last = False
        while not is_last:
            is_last = stopping.wait(min(max(seconds, _MIN_PAUSE), threading.TIMEOUT_MAX))
            try:
                job()
            except LedgerError as error:  # Recording goes on all the same.
                logger.error("%s", error)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
