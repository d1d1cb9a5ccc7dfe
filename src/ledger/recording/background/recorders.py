"""The recorder that writes from a thread, and the one that is switched off."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakSet

from ledger.configuration.settings import Settings
from ledger.errors import LedgerError, NotFound
from ledger.events import Event, Evidence, TaskRevised
from ledger.recording.background.backlog import Backlog, Parcel
from ledger.recording.background.losses import logger
from ledger.recording.desk import Desk
from ledger.recording.recorder import Job, Recorder, as_bytes, checked, cited
from ledger.store import Unreachable
from ledger.store.snapshot import evidence_digest

_QUESTION_SECONDS = 10
_CONSULTING_SECONDS = (0.02, 0.05, 0.1, 0.25, 0.5)

lenient: WeakSet["Off"] = WeakSet()
"""Those that are open. A tool that is called outside any task has no recorder of its own to ask."""


class Off(Recorder):
    is_on = waits = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        lenient.add(self)

    @contextmanager
    def recording(self, task: str, events: int = 1, *, revises: bool = False) -> Iterator[None]:
        try:
            with checked():
                yield
        except Exception as error:
            self.lose(task, events, error, revises=revises)

    def lose(self, task: str | None, events: int, cause: Exception, *, revises: bool = False) -> None:
        pass

    def write(self, *events: Event) -> None:
        pass

    def work(self, task: str, job: Job, *, size: int = 0, revises: bool = False) -> None:
        pass

    def keep(self, task: str, content: object, *, name: str | None, locator: str | None) -> Evidence:
        kept = _named_by_digest(b"")
        with self.recording(task):
            data = as_bytes(content)
            kept = cited(_named_by_digest(self._as_stored(data)), name, locator)
            self.work(task, lambda desk: _keep(desk, task, data, kept), size=len(data))
        return kept

    def object_to(self, breach: LedgerError) -> None:
        pass

    def consult(self, question: Job) -> None:
        pass

    def close(self) -> bool:
        lenient.discard(self)
        return True

    def _as_stored(self, content: bytes) -> bytes:
        return content


class Background(Off):
    is_on = True

    def __init__(self, desk: Desk, home: Path, queue_size: int) -> None:
        super().__init__(desk)
        self._home, self._backlog = home, Backlog(desk, home, queue_size)

    def lose(self, task: str | None, events: int, cause: Exception, *, revises: bool = False) -> None:
        self._backlog.lose(task, events, cause, revises=revises)

    def write(self, *events: Event) -> None:
        self._backlog.put(Parcel.of(events, revises=isinstance(events[0], TaskRevised)))

    def work(self, task: str, job: Job, *, size: int = 0, revises: bool = False) -> None:
        self._backlog.put(Parcel(task, job=job, size=size, is_detail=size > 0, revises=revises))

    def object_to(self, breach: LedgerError) -> None:
        logger.warning("recorded as it is: %s", breach)

    def caught_up(self) -> Desk:
        if not self.flush(_QUESTION_SECONDS):
            cause = self._backlog.trouble or "the queue is long"
            raise Unreachable(f"earlier events are not stored after {_QUESTION_SECONDS} seconds: {cause}")
        return self._desk

    def consult(self, question: Job) -> None:
        """Another process may still have the answer in its own queue."""
        problem: object = self._backlog.trouble
        for seconds in () if problem else _CONSULTING_SECONDS:
            try:
                self.flush(seconds)
                question(self._desk)
                return
            except NotFound as error:
                problem = error
                time.sleep(seconds)
            except LedgerError as error:
                problem = error
                break
        logger.warning("going on without the log's answer: %s", problem)

    def flush(self, seconds: float) -> bool:
        return self._backlog.flush(seconds)

    def close(self) -> bool:
        super().close()
        return self._backlog.close()

    def _as_stored(self, content: bytes) -> bytes:
        return Settings.load(self._home).redaction.screen.redactor.data(content)


def _named_by_digest(content: bytes) -> Evidence:
    return Evidence(digest=evidence_digest(content), size=len(content))


def _keep(desk: Desk, task: str, content: bytes, promised: Evidence) -> None:
    if desk.keep(task, content).digest != promised.digest:
        logger.warning("the server redacts differently, so citations of %s lead nowhere", promised.digest)
