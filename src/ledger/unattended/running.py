"""Runs the jobs, each in a thread and on a connection of its own, so that none delays recording."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ledger.config.settings import Settings
from ledger.errors import InvalidSettings, LedgerError, StorageError
from ledger.store import Log
from ledger.unattended.health import save_run
from ledger.unattended.jobs import Job, OutsideProof, Retention, Webhook

_LOOK_SECONDS = 0.5
_LONGEST_RETRY = 300
# On a large log a job takes a fifth of the time, but a long backlog must not delay what comes next.
_PAUSE_PER_SECOND_OF_WORK = 4
_LONGEST_REST = 60

logger = logging.getLogger("ledger.unattended")


@contextmanager
def unattended(log: Log, checkpoints: Path | None, checkpoint_every: float) -> Iterator[None]:
    """Run the jobs on this log's ledger while the block runs. They follow the settings as those change."""
    stopping = threading.Event()
    jobs = (OutsideProof(checkpoints, checkpoint_every), Retention(), Webhook())
    threads = [threading.Thread(target=_Runner(job, log.home, log.url, stopping).repeat) for job in jobs]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        stopping.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


class _Runner:
    """Runs one job when it is due or its settings have changed, and reports each change of its outcome."""

    def __init__(self, job: Job, home: Path, url: str | None, stopping: threading.Event) -> None:
        self._job, self._home, self._url, self._stopping = job, home, url, stopping
        self._log: Log | None = None
        self._section: object = None
        self._failure: str | None = None
        self._due = self._retry = 0.0

    def repeat(self) -> None:
        while not self._stopping.is_set():
            self._run_if_due()
            self._stopping.wait(_LOOK_SECONDS)
        if self._job.runs_at_exit and not self._failure:
            self._due = 0
            self._run_if_due()
        if self._log:
            self._log.close()

    def _run_if_due(self) -> None:
        try:
            settings = Settings.load(self._home)
        except InvalidSettings:  # Each write reports that.
            return
        earlier, self._section = self._section, self._job.section(settings)
        began = time.monotonic()
        if not self._section or (self._section == earlier and began < self._due):
            return
        failure = self._attempt(settings)
        ended = time.monotonic()
        self._retry = min(2 * self._retry or self._job.first_retry, _LONGEST_RETRY) if failure else 0
        rest = min((ended - began) * _PAUSE_PER_SECOND_OF_WORK, _LONGEST_REST)
        self._due = ended + (self._retry or max(self._job.interval, rest))
        self._report(failure)

    def _attempt(self, settings: Settings) -> str | None:
        """Run the job. Returns why it failed, or None."""
        try:
            self._log = self._log or Log(self._home, self._url)
            if notice := self._job.run(self._log, settings, self._stopping):
                logger.info("%s", notice)
        except Exception as error:  # Nobody is there to start the thread again.
            return str(error) if isinstance(error, LedgerError) else repr(error)
        return None

    def _report(self, failure: str | None) -> None:
        name = self._job.name.capitalize()
        if failure and failure != self._failure:
            logger.error("%s failed, and will be tried again: %s", name, failure)
        elif self._failure and not failure:
            logger.info("%s works again.", name)
        self._failure = failure
        with suppress(StorageError):  # Only `status` reads it, and shows how old the last one is.
            save_run(self._home, self._job.name, failure)
