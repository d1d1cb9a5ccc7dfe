"""What all of a ledger's task handles write through. This one is durable: it waits, and it raises."""

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from pydantic import ValidationError

from ledger.errors import InvalidEvent, LedgerError
from ledger.events import Event, Evidence
from ledger.events.lines import explain
from ledger.recording.desk import Desk

T = TypeVar("T")
Job = Callable[[Desk], object]


class Recorder:
    is_on = True
    waits = True
    """Whether a call that records may wait for the log."""
    most_parts = math.inf
    """How many values a tool's arguments or output may consist of."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def recording(self, task: str, events: int = 1, *, revises: bool = False) -> AbstractContextManager[None]:
        """Goes around all that makes these events. Other recorders count them as dropped if it fails."""
        return checked()

    def write(self, *events: Event) -> None:
        self._desk.append(events)

    def work(
        self, task: str, job: Job, *, size: int = 0, is_detail: bool = False, revises: bool = False
    ) -> None:
        """Record something that needs the log's answer first, in its turn. `size` is what the job holds."""
        job(self._desk)

    def keep(self, task: str, content: object, *, name: str | None, locator: str | None) -> Evidence:
        with checked():
            return cited(self._desk.keep(task, as_bytes(content)), name, locator)

    def object_to(self, breach: LedgerError) -> None:
        raise breach

    def caught_up(self) -> Desk:
        """For a question, whose answer must include all that was recorded before it."""
        return self._desk

    def consult(self, question: Callable[[Desk], T]) -> T | None:
        """For what a handle would like to know, but can do without."""
        return question(self._desk)

    async def off_the_loop(self, record: Callable[[], object]) -> None:
        """A cancellation does not stop it."""
        if self.waits:
            await asyncio.shield(asyncio.to_thread(record))
        else:
            record()

    def flush(self, seconds: float) -> bool:
        return True

    def close(self) -> bool:
        """False if a thread may still be using the desk."""
        return True


def as_bytes(content: object) -> bytes:
    if not isinstance(content, str | bytes):
        raise InvalidEvent("only text or bytes can be cited; for a call, set `output` first")
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content


def cited(kept: Evidence, name: str | None, locator: str | None) -> Evidence:
    return Evidence(digest=kept.digest, size=kept.size, name=name, locator=locator)


@contextmanager
def checked() -> Iterator[None]:
    """Report a bad argument as one of our own errors, with its field and cause."""
    try:
        yield
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None
