"""Runs work on the log one piece at a time, and turns away what would wait too long."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ledger.api.writing import Ledger
from ledger.server.refusals import Refusal, busy
from ledger.store import Log

T = TypeVar("T")


class Executor:
    """A thread with its own ledger. Work is only ever refused before it begins, so a 503 is safe."""

    def __init__(
        self, ledger: Ledger, timeout: float, prepare: Callable[[Log], None] = lambda _: None
    ) -> None:
        """`prepare` runs before each piece, and the time that it blocks counts as waiting."""
        self._ledger, self._timeout, self._prepare = ledger, timeout, prepare
        self._lock = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)

    async def run(self, work: Callable[[Log], T]) -> T:
        """For work that the API does not offer, such as appending under a token's name."""
        return await self.call(lambda ledger: work(ledger._log))

    async def call(self, work: Callable[[Ledger], T]) -> T:
        decision = threading.Lock()  # Whoever takes it first decides whether the work is done.

        def attempt() -> T:
            self._prepare(self._ledger._log)
            if not decision.acquire(blocking=False):
                raise _too_long()
            return work(self._ledger)

        running = None
        try:
            async with asyncio.timeout(self._timeout):
                await self._lock.acquire()
                running = asyncio.wrap_future(self._thread.submit(attempt))
                running.add_done_callback(self._pass_on)
                await asyncio.wait([running])
        except TimeoutError:
            pass
        if running is None or (not running.done() and decision.acquire(blocking=False)):
            raise _too_long()
        return await running

    def close(self) -> None:
        self._thread.shutdown()
        self._ledger.close()

    def _pass_on(self, finished: asyncio.Future[T]) -> None:
        self._lock.release()
        if not finished.cancelled():
            finished.exception()  # Nobody else looks at that of abandoned work.


def _too_long() -> Refusal:
    return busy("the ledger is busy")
