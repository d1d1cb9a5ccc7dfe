"""The background thread that stores queued events, and its handling of exits and forks."""

import os
import threading
from multiprocessing.util import Finalize, is_exiting
from pathlib import Path
from weakref import WeakSet

from ledger.events.parsing import validating
from ledger.retry import retrying
from ledger.sdk.backend import Backend
from ledger.sdk.background.bounded_queue import BoundedQueue
from ledger.sdk.background.items import QueueItem
from ledger.sdk.background.losses import OUTAGES, Losses, cause_of, logger, save_losses, store_saved_losses

CLOSING_SECONDS = 5.0

_IDLE_SECONDS = 30


class BatchWorker:
    """Stores queued events in batches from a thread of its own, which ends when it is idle."""

    def __init__(self, backend: Backend, home: Path, max_events: int) -> None:
        self._backend, self._home, self._max_events = backend, home, max_events
        self._reset()
        _workers.add(self)

    def _reset(self) -> None:
        self.outage: str | None = None
        """Why the log cannot be written at present."""
        self._queue = BoundedQueue(self._max_events)
        self._running = threading.Lock()
        self._wake = threading.Event()
        self._at_exit: Finalize[bool] | None = None
        self._has_given_up = False

    def put(self, item: QueueItem) -> None:
        self._queue.put(item)
        self._ensure_running()

    def drop(self, item: QueueItem, error: Exception) -> None:
        self._queue.drop(item, cause_of(error))
        self._ensure_running()

    def flush(self, seconds: float) -> bool:
        """Whether all that came before is now stored, or on record as dropped."""
        self._wake.set()
        self._start()
        return self._queue.wait_until_stored(seconds)

    def close(self, seconds: float | None = None) -> bool:
        """Flush, and give up what cannot be stored in time. A later event starts the thread again."""
        if self._at_exit:
            self._at_exit.cancel()
        self.flush(CLOSING_SECONDS if seconds is None else seconds)
        if unstored := self._queue.give_up():
            self._has_given_up = True
            self._save_as_losses(unstored, self.outage or "there was no time")
        return not unstored

    def _ensure_running(self) -> None:
        if is_exiting():  # From an exit handler that runs after ours, so nothing comes later.
            self.close(0 if self._has_given_up else None)
            return
        if not (self._at_exit and self._at_exit.still_active()):
            # Unlike atexit, this also runs when a process of `multiprocessing` ends.
            self._at_exit = Finalize(None, self.close, exitpriority=0)
        self._start()

    def _start(self) -> None:
        if self._queue and self._running.acquire(blocking=False):
            try:
                threading.Thread(target=self._run, name="ledger-recorder", daemon=True).start()
            except RuntimeError as error:  # The interpreter is ending, or the system has no thread left.
                self.outage = str(error)
                self._running.release()

    def _run(self) -> None:
        try:
            self._store_until_idle()
        finally:
            self._running.release()
        self._start()  # For an item that came as this thread was ending.

    def _store_until_idle(self) -> None:
        self._has_stored_saved_losses = False
        through_outages = retrying(OUTAGES, first_pause=0.05, longest_pause=1, sleep=self._wake.wait)
        while through_outages(self._store_next):
            self.outage = None

    def _store_next(self) -> bool:
        """Store the next group of the queue. False if none came for a while."""
        if not (group := self._queue.next_group(_IDLE_SECONDS)):
            return False
        self._wake.clear()
        try:
            if not self._has_stored_saved_losses:
                store_saved_losses(self._home, self._backend)
                self._has_stored_saved_losses = True
            self._store(group)
        except OUTAGES as error:
            if not self.outage:
                logger.warning("events wait in the queue: %s", error)
            self.outage = str(error)
            raise
        return True

    def _store(self, group: list[QueueItem]) -> None:
        """Store a group, and count what the log refuses as dropped. Raises only during an outage."""
        try:
            with validating():
                if callable(job := group[0].content):
                    job(self._backend)
                else:
                    self._backend.append([event for item in group for event in item.events])
        except OUTAGES:
            raise
        except Exception as refusal:
            if len(group) == 1:
                self._replace_with_count(group[0], cause_of(refusal))
            else:
                for item in group:
                    self._store([item])
        self._queue.remove(group)

    def _replace_with_count(self, refused: QueueItem, cause: str) -> None:
        if refused.fate == "given up":
            return
        if isinstance(refused.content, Losses):
            self._save_as_losses([refused], cause)
            return
        logger.warning("dropping %d event(s): %s", refused.count, cause)
        refused.content = refused.count_in(Losses(), cause)
        self._store([refused])

    def _save_as_losses(self, items: list[QueueItem], why: str) -> None:
        ended = Losses()
        counts = [item.content for item in items if isinstance(item.content, Losses)]
        for item in items:
            if not isinstance(item.content, Losses):
                item.count_in(ended, "its process ended before it could reach the log")
        events = [event for losses in (*counts, ended) for event in losses.events]
        logger.error("gave up on %d event(s): %s", sum(event.count for event in events), why)
        save_losses(self._home, events)


_workers: WeakSet[BatchWorker] = WeakSet()


def _after_fork() -> None:
    """Reset the workers in a forked child. The parent stores what was queued."""
    for worker in _workers:
        worker._reset()


os.register_at_fork(after_in_child=_after_fork)
