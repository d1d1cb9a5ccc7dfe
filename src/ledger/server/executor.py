"""Runs work on the log one job at a time, and cancels a job that takes too long or that nobody waits for."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Generic, TypeVar

from ledger.api.ledger import Ledger
from ledger.server.confinement import confined
from ledger.server.disconnects import client_left
from ledger.server.refusals import STOPPING, Refusal, busy, logger, outcome_unknown
from ledger.store import Log
from ledger.store.cancellation import Cancellation

T = TypeVar("T")


class _Job(Generic[T]):
    """One request's work, with its deadline."""

    def __init__(self, work: Callable[[], T], wait_limit: float, time_limit: float) -> None:
        self._work, self._time_limit = work, time_limit
        self._deadline = time.monotonic() + wait_limit
        self.waiting, self.working = Cancellation(), Cancellation()
        self.has_begun = False

    def run(self) -> T:
        with self.working.applied():
            self._deadline, self.has_begun = time.monotonic() + self._time_limit, True
            return self._work()

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def cancel(self, cause: str) -> Refusal:
        """Cancel the job, and return the answer to its request."""
        self.waiting.cancel()
        self.working.cancel()
        return outcome_unknown(cause) if self.working.has_committed else busy(cause)


class Executor:
    """A thread with its own ledger. Each 503 from here says whether the work may have stored something."""

    def __init__(self, ledger: Ledger, *, wait_limit: float, time_limit: float, writes: bool = False) -> None:
        """A job has `wait_limit` seconds to begin, and then `time_limit` to end.

        With `writes`, it begins when the log's write lock is free, and goes on if its client leaves:
        a batch that takes longer than its sender waits would otherwise never be stored.
        """
        self._ledger, self._writes = ledger, writes
        self._wait_limit, self._time_limit = wait_limit, time_limit
        self.engine = ledger._engine
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)
        self._stopping = asyncio.Event()

    async def run(self, work: Callable[[Log], T]) -> T:
        """Run a function on the log, for what `Ledger` does not offer, such as appending under a token."""
        return await self.call(lambda ledger: work(ledger._log))

    async def call(self, work: Callable[[Ledger], T], *, time_limit: float | None = None) -> T:
        """Run a function on the ledger, or refuse with a 503. `time_limit` replaces the executor's own."""
        time_limit = time_limit or self._time_limit
        job = _Job(partial(confined(work), self._ledger), self._wait_limit, time_limit)
        result = asyncio.create_task(self._in_turn(job))
        stopping = asyncio.create_task(self._stopping.wait())
        abandoned = asyncio.create_task(self._abandoned(job))
        ends = (result, stopping, abandoned)
        try:
            while not any(end.done() for end in ends) and (left := job.seconds_left()) > 0:
                # The deadline moves when the job begins, which may bring it nearer.
                await asyncio.wait(ends, timeout=min(left, time_limit), return_when=asyncio.FIRST_COMPLETED)
            if result.done():
                return result.result()
            if stopping.done():
                raise job.cancel(STOPPING)
            if abandoned.done():
                raise job.cancel("the client has left")
            if not job.has_begun:
                raise job.cancel("the ledger is busy")
            logger.warning("a request was interrupted after %g seconds", time_limit)
            raise job.cancel(f"the request was interrupted after {time_limit:g} seconds")
        except asyncio.CancelledError:  # That is how gRPC says that its client has left.
            left = job.seconds_left() if job.has_begun and self._writes else 0
            asyncio.get_running_loop().call_later(left, job.working.cancel)
            raise
        finally:
            for end in ends:
                end.cancel()

    def stop(self) -> None:
        """Cancel the jobs that run or wait, and all later ones."""
        self._stopping.set()

    def close(self) -> None:
        self._thread.shutdown()
        self._ledger.close()

    async def _in_turn(self, job: _Job[T]) -> T:
        await self._turn.acquire()
        running = asyncio.wrap_future(self._thread.submit(copy_context().run, self._do, job))
        running.add_done_callback(self._release)
        await asyncio.wait([running])  # Unlike a plain await, cancelling this leaves the turn taken.
        return running.result()

    def _do(self, job: _Job[T]) -> T:
        if self._writes:
            with job.waiting.applied():
                self._ledger._log.create()  # An empty write, which returns once the lock is free.
        return job.run()

    async def _abandoned(self, job: _Job[T]) -> None:
        """Returns when the client has left, unless the job is to be finished all the same."""
        await client_left()
        if self._writes or job.working.has_committed:
            await asyncio.Future()

    def _release(self, finished: asyncio.Future[T]) -> None:
        self._turn.release()
        if not finished.cancelled():
            finished.exception()  # Else asyncio would log an abandoned job's exception.
