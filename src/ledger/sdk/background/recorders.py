"""The recorder that writes from a thread, and the one that is switched off."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

from ledger.config.settings import Settings
from ledger.errors import LedgerError, NotFound
from ledger.events import Event, Evidence
from ledger.events.parsing import validating
from ledger.retry import retrying
from ledger.sdk.backend import Backend
from ledger.sdk.background.items import QueueItem
from ledger.sdk.background.losses import cause_of, logger, store_saved_losses
from ledger.sdk.background.worker import BatchWorker
from ledger.sdk.recorder import Job, Recorder, as_bytes, cited
from ledger.store import Unreachable
from ledger.store.snapshot import evidence_digest

T = TypeVar("T")

_FLUSH_TIMEOUT = 10
_OPTIONAL_READ_TIMEOUT = 1.0
_NOT_FOUND_TIMEOUT = 0.7

lenient_recorders: WeakSet["Off"] = WeakSet()
"""The open recorders that never raise. A tool that is called outside any task has none of its own."""


class Off(Recorder):
    """A recorder that is switched off: it records nothing and never raises."""

    is_on = waits = False
    max_parts = 0

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        lenient_recorders.add(self)

    @contextmanager
    def recording(self, task: str, events: int = 1, *, revises: bool = False) -> Iterator[None]:
        try:
            with validating():
                yield
        except Exception as error:
            self.lose(task, events, error, revises=revises)

    def lose(self, task: str | None, events: int, cause: Exception, *, revises: bool = False) -> None:
        pass

    def write(self, *events: Event) -> None:
        pass

    def work(
        self, task: str, job: Job, *, size: int = 0, is_detail: bool = False, revises: bool = False
    ) -> None:
        pass

    def keep(self, task: str, content: object, *, name: str | None, locator: str | None) -> Evidence:
        kept = _named_by_digest(b"")
        with self.recording(task):
            data = as_bytes(content)
            kept = cited(_named_by_digest(self._as_stored(data)), name, locator)
            self.work(task, lambda backend: _keep(backend, task, data, kept), size=len(data), is_detail=True)
        return kept

    def report_violation(self, violation: LedgerError) -> None:
        pass

    def try_read(self, question: Callable[[Backend], T]) -> T | None:
        return None

    def close(self) -> bool:
        lenient_recorders.discard(self)
        return True

    def _as_stored(self, content: bytes) -> bytes:
        return content


class Background(Off):
    """A recorder that queues events for a worker thread, and neither waits nor raises."""

    is_on = True
    max_parts = 100_000  # They are copied in the caller's thread.

    def __init__(self, backend: Backend, home: Path, queue_size: int) -> None:
        super().__init__(backend)
        self._home, self._worker = home, BatchWorker(backend, home, queue_size)
        self._overdue: threading.Thread | None = None

    def lose(self, task: str | None, events: int, cause: Exception, *, revises: bool = False) -> None:
        self._worker.drop(QueueItem(task, (), events, revises=revises), cause)

    def write(self, *events: Event) -> None:
        self._worker.put(QueueItem.of(events))

    def work(
        self, task: str, job: Job, *, size: int = 0, is_detail: bool = False, revises: bool = False
    ) -> None:
        self._worker.put(QueueItem(task, job, size=size, is_detail=is_detail, revises=revises))

    def report_violation(self, violation: LedgerError) -> None:
        logger.warning("recorded as it is: %s", violation)

    def flushed_backend(self) -> Backend:
        if not self.flush(_FLUSH_TIMEOUT):
            cause = self._worker.outage or "the queue is long"
            raise Unreachable(f"earlier events are not stored after {_FLUSH_TIMEOUT} seconds: {cause}")
        store_saved_losses(
            self._home, self._backend
        )  # They may count a revision, which `accept` has to know.
        return self._backend

    def try_read(self, question: Callable[[Backend], T]) -> T | None:
        """Run the read in another thread with a timeout, since a frozen log neither answers nor fails."""
        problem = self._worker.outage or "it does not answer"
        if not (self._worker.outage or self._is_overdue()):
            answer: Future[T] = Future()
            asking = threading.Thread(target=self._ask, args=(question, answer), daemon=True)
            try:
                asking.start()
                return answer.result(_OPTIONAL_READ_TIMEOUT)
            except TimeoutError:
                self._overdue = asking
            except Exception as error:
                problem = cause_of(error)
        logger.warning("going on without the log's answer: %s", problem)
        return None

    def flush(self, seconds: float) -> bool:
        return self._worker.flush(seconds)

    def close(self) -> bool:
        super().close()
        return self._worker.close() and not self._is_overdue()

    def _is_overdue(self) -> bool:
        return self._overdue is not None and self._overdue.is_alive()

    def _ask(self, question: Callable[[Backend], T], answer: Future[T]) -> None:
        # The answer may still be in this process's queue, or in another's.
        until_found = retrying(NotFound, first_pause=0.02, longest_pause=0.2, timeout=_NOT_FOUND_TIMEOUT)
        try:
            answer.set_result(until_found(question, self._backend))
        except Exception as error:
            answer.set_exception(error)

    def _as_stored(self, content: bytes) -> bytes:
        return Settings.load(self._home).redaction.content_filter.redactor.data(content)


def _named_by_digest(content: bytes) -> Evidence:
    return Evidence(digest=evidence_digest(content), size=len(content))


def _keep(backend: Backend, task: str, content: bytes, promised: Evidence) -> None:
    if backend.keep(task, content).digest != promised.digest:
        logger.warning("the server redacts differently, so citations of %s lead nowhere", promised.digest)
