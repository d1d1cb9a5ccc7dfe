"""What all of a ledger's task handles write through. This one is durable: it waits, and it raises."""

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
    is_on = True
    waits = True
    """Whether a call that records may wait for the log."""
    most_parts = math.inf
    """How many values a tool's arguments or output may consist of."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def recording(self, task: str, events: int = 1, *, revises: bool = False) -> AbstractContextManager[None]:
        """Goes around all that makes these events. Other recorders count them as dropped if it fails."""
        return validating()

    def write(self, *events: Event) -> None:
        self._backend.append(events)

    def work(
        self, task: str, job: Job, *, size: int = 0, is_detail: bool = False, revises: bool = False
    ) -> None:
        """Record something that needs the log's answer first, in its turn. `size` is what the job holds."""
        job(self._backend)

    def keep(self, task: str, content: object, *, name: str | None, locator: str | None) -> Evidence:
        with validating():
            return cited(self._backend.keep(task, as_bytes(content)), name, locator)

    def object_to(self, breach: LedgerError) -> None:
        raise breach

    def caught_up(self) -> Backend:
        """For a question, whose answer must include all that was recorded before it."""
        return self._backend

    def consult(self, question: Callable[[Backend], T]) -> T | None:
        """For what a handle would like to know, but can do without."""
        return question(self._backend)

    async def off_the_loop(self, record: Callable[[], object]) -> None:
        """A cancellation does not stop it."""
        if self.waits:
            await asyncio.shield(asyncio.to_thread(record))
        else:
            record()

    def flush(self, seconds: float) -> bool:
        return True

    def close(self) -> bool:
        """False if a thread may still be using the backend."""
        return True


def as_bytes(content: object) -> bytes:
    if not isinstance(content, str | bytes):
        raise InvalidEvent("only text or bytes can be cited; for a call, set `output` first")
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content


def cited(kept: Evidence, name: str | None, locator: str | None) -> Evidence:
    return Evidence(digest=kept.digest, size=kept.size, name=name, locator=locator)
