"""The synchronous recorder, which is also the base of the background and the disabled one."""

import asyncio
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from ledger.errors import InvalidEvent, LedgerError
from ledger.events import Event, Evidence
from ledger.events.parsing import validating
from ledger.sdk.backend import Backend

T = TypeVar("T")
Job = Callable[[Backend], object]


class Recorder:
    """What task handles write through. This one waits until events are durable, and raises on failure."""

    is_on = True
    waits = True
    """Whether a call that records may wait for the log."""
    max_parts = math.inf
    """How many values a tool's arguments or output may consist of."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.has_token = backend, backend.has_token

    def recording(self, task: str, events: int = 1, *, revises: bool = False) -> AbstractContextManager[None]:
        """A context for building and writing events. Subclasses count them as dropped if it fails."""
        return validating()

    def write(self, *events: Event) -> None:
        self._backend.append(events)

    def work(
        self, task: str, job: Job, *, size: int = 0, is_detail: bool = False, revises: bool = False
    ) -> None:
        """Run a job that reads the log before it writes, in order with other writes.

        `size` is the memory that the job holds, in bytes.
        """
        job(self._backend)

    def keep(self, task: str, content: object, *, name: str | None, locator: str | None) -> Evidence:
        with validating():
            return cited(self._backend.keep(task, as_bytes(content)), name, locator)

    def report_violation(self, violation: LedgerError) -> None:
        """Raise the error. The background recorder only logs it."""
        raise violation

    def flushed_backend(self) -> Backend:
        """The backend, once all that was recorded so far is stored."""
        return self._backend

    def try_read(self, question: Callable[[Backend], T]) -> T | None:
        """Run a read that the caller can do without. Subclasses return None if it fails."""
        return question(self._backend)

    async def run_off_loop(self, record: Callable[[], object]) -> None:
        """Record without blocking the event loop. A cancellation does not stop it."""
        if self.waits:
            await asyncio.shield(asyncio.to_thread(record))
        else:
            record()

    def flush(self, seconds: float) -> bool:
        return True

    def close(self) -> bool:
        """Finish recording. False if a thread may still be using the backend."""
        return True


def as_bytes(content: object) -> bytes:
    if not isinstance(content, str | bytes):
        raise InvalidEvent("only text or bytes can be cited; for a call, set `output` first")
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content


def cited(kept: Evidence, name: str | None, locator: str | None) -> Evidence:
    return Evidence(digest=kept.digest, size=kept.size, name=name, locator=locator)
