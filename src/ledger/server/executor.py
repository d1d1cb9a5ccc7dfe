"""Runs work on the log one job at a time, and refuses jobs that would wait too long."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ledger.api.ledger import Ledger
from ledger.server.confinement import confined
from ledger.server.refusals import Refusal, busy
from ledger.store import Log

T = TypeVar("T")


class Executor:
    """A thread with its own ledger. Work is only ever refused before it begins, so a 503 is safe."""

    def __init__(
        self, ledger: Ledger, timeout: float, prepare: Callable[[Log], None] = lambda _: None
    ) -> None:
        """`prepare` runs before each job, and the time that it blocks counts as waiting."""
        self._ledger, self._timeout, self._prepare = ledger, timeout, prepare
        self.engine = ledger._engine
        self._lock = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)

    async def run(self, work: Callable[[Log], T]) -> T:
        """Run a function on the log, for what `Ledger` does not offer, such as appending under a token."""
        return await self.call(lambda ledger: work(ledger._log))

    async def call(self, work: Callable[[Ledger], T]) -> T:
        """Run a function on the ledger, or refuse with a 503 if it cannot begin within the timeout."""
        work = confined(work)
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
                running.add_done_callback(self._release)
                await asyncio.wait([running])
        except TimeoutError:
            pass
        if running is None or (not running.done() and decision.acquire(blocking=False)):
            raise _too_long()
        return await running

    def close(self) -> None:
        self._thread.shutdown()
        self._ledger.close()

    def _release(self, finished: asyncio.Future[T]) -> None:
        self._lock.release()
        if not finished.cancelled():
            finished.exception()  # Else asyncio would log an abandoned job's exception.


def _too_long() -> Refusal:
    return busy("the ledger is busy")
