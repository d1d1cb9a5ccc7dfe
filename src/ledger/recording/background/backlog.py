"""A bounded queue, and the thread that stores it in order and in groups."""

import os
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Self
from weakref import WeakSet

from ledger.errors import InvalidSettings, LedgerError, StorageError
from ledger.events import Event, EventsDropped, ToolCalled, ToolReturned, UsageRecorded
from ledger.events.fields import Model
from ledger.recording.background.losses import Losses, leave_note, left_notes, logger
from ledger.recording.desk import Desk
from ledger.recording.recorder import Job, checked

CLOSING_SECONDS = 5.0

_MOST_BYTES = 64 << 20
_SHARE_FOR_DETAIL = 0.8  # The rest is kept for what chains rest on.
_GROUP_EVENTS = 200  # Larger groups commit no faster, and keep the interpreter from the application.
_GROUP_BYTES = 1 << 20
_RETRY_SECONDS = (0.05, 1.0)
_IDLE_SECONDS = 30


@dataclass(eq=False)
class Parcel:
    """Stored whole or not at all: some events, or a job that makes them, or a count of losses."""

    task: str | None
    events: Sequence[Event] = ()
    job: Job | None = None
    size: int = 0
    is_detail: bool = False
    revises: bool = False
    losses: Losses | None = None

    @classmethod
    def of(cls, events: Sequence[Event], *, revises: bool) -> Self:
        is_detail = isinstance(events[0], ToolCalled | ToolReturned | UsageRecorded)
        return cls(events[0].task, events, size=_size(events), is_detail=is_detail, revises=revises)

    @property
    def count(self) -> int:
        return 0 if self.losses else len(self.events) or 1


class Backlog:
    def __init__(self, desk: Desk, home: Path, most_events: int) -> None:
        self._desk, self._home, self._most_events = desk, home, most_events
        self._begin_empty()
        _backlogs.add(self)

    def _begin_empty(self) -> None:
        self.trouble: str | None = None
        """Why the log cannot be written at present."""
        self._change = threading.Condition()
        self._parcels: deque[Parcel] = deque()
        self._events = self._bytes = self._entered = self._left = self._surrenders = 0
        self._open_losses: Losses | None = None
        self._thread: threading.Thread | None = None
        self._at_exit: Finalize[bool] | None = None

    def put(self, parcel: Parcel) -> None:
        share = _SHARE_FOR_DETAIL if parcel.is_detail else 1
        with self._change:
            fits = self._events + parcel.count <= self._most_events * share
            if not self._parcels or (fits and self._bytes + parcel.size <= _MOST_BYTES * share):
                self._enter(parcel)
            else:
                self._lose(parcel.task, parcel.count, "the recorder's queue was full", parcel.revises)

    def lose(self, task: str | None, events: int, error: Exception, *, revises: bool) -> None:
        with self._change:
            self._lose(task, events, _cause(error), revises)

    def flush(self, seconds: float) -> bool:
        """Whether all that came before is now stored, or on record as dropped."""
        with self._change:
            last, surrenders = self._entered, self._surrenders
            self._wake()
            has_left = self._change.wait_for(lambda: self._left >= last, min(seconds, threading.TIMEOUT_MAX))
            return has_left and self._surrenders == surrenders

    def close(self) -> bool:
        """What cannot be stored in time is given up. A later event starts the thread again."""
        self.flush(CLOSING_SECONDS)
        with self._change:
            unstored, self._parcels = self._parcels, deque()
            self._events = self._bytes = 0
            self._thread = self._open_losses = None
            self._left = self._entered
            self._surrenders += bool(unstored)
            if self._at_exit:
                self._at_exit.cancel()
                self._at_exit = None
            self._change.notify_all()
        if losses := _as_losses(unstored):
            total = sum(loss.count for loss in losses if isinstance(loss, EventsDropped))
            logger.error("gave up on %d event(s): %s", total, self.trouble or "there was no time")
            leave_note(self._home, losses)
        return not unstored

    def _lose(self, task: str | None, events: int, cause: str, revises: bool) -> None:
        if self._open_losses is None:
            logger.warning("dropping events, which will be counted in the log: %s", cause)
            self._open_losses = Losses()
            self._enter(Parcel(None, losses=self._open_losses))
        self._open_losses.add(task, events, cause, revises=revises)

    def _enter(self, parcel: Parcel) -> None:
        self._parcels.append(parcel)
        self._events += parcel.count
        self._bytes += parcel.size
        self._entered += 1
        if len(self._parcels) == 1:
            self._wake()

    def _wake(self) -> None:
        self._change.notify_all()
        if self._thread or not self._parcels:
            return
        # Unlike atexit, this also runs when a process of `multiprocessing` ends.
        self._at_exit = self._at_exit or Finalize(None, self.close, exitpriority=0)
        self._thread = threading.Thread(target=self._run, name="ledger-recorder", daemon=True)
        try:
            self._thread.start()
        except RuntimeError as error:  # The interpreter is ending, or the system has no thread left.
            self._thread, self.trouble = None, str(error)

    def _run(self) -> None:
        is_first, rest = True, _RETRY_SECONDS[0]
        while group := self._next_group():
            try:
                if is_first:
                    self._store_left_notes()
                    is_first = False
                self._store(group)
            except (StorageError, InvalidSettings) as error:
                if not self.trouble:
                    logger.warning("events wait in the queue: %s", error)
                self.trouble = str(error)
                with self._change:
                    self._change.wait(rest)
                rest = min(2 * rest, _RETRY_SECONDS[1])
            else:
                self.trouble, rest = None, _RETRY_SECONDS[0]

    def _next_group(self) -> list[Parcel]:
        """They stay in the queue until they are stored. None at all tells the thread to end."""
        with self._change:
            self._change.wait_for(lambda: self._parcels or not self._is_my_turn(), _IDLE_SECONDS)
            if not self._is_my_turn():
                return []
            group: list[Parcel] = []
            events = size = 0
            for parcel in self._parcels:
                events, size = events + parcel.count, size + parcel.size
                if group and (parcel.job or group[0].job or events > _GROUP_EVENTS or size > _GROUP_BYTES):
                    break
                group.append(self._settled(parcel))
            if not group:
                self._thread = None
            return group

    def _settled(self, parcel: Parcel) -> Parcel:
        """A count becomes events once, so that a retry repeats their ids."""
        if parcel.losses and not parcel.events:
            parcel.events = parcel.losses.as_events()
            if parcel.losses is self._open_losses:
                self._open_losses = None
        return parcel

    def _store(self, group: list[Parcel]) -> None:
        """Raises only if the log cannot be written. What it refuses is counted as dropped."""
        first = group[0]
        try:
            with checked():
                (first.job or partial(_append, group))(self._desk)
        except (StorageError, InvalidSettings):
            raise
        except Exception as error:
            if len(group) > 1:
                for parcel in group:
                    self._store([parcel])
                return
            logger.warning("dropping %d event(s): %s", len(first.events) or 1, _cause(error))
            if not first.losses and self._count_instead(first, _cause(error)):
                self._store([first])
                return
        self._remove(len(group))

    def _count_instead(self, parcel: Parcel, cause: str) -> bool:
        lost = Losses()
        lost.add(parcel.task, parcel.count, cause, revises=parcel.revises)
        with self._change:
            if self._is_my_turn():
                self._events -= parcel.count
                parcel.job, parcel.losses, parcel.events = None, lost, lost.as_events()
            return self._is_my_turn()

    def _remove(self, parcels: int) -> None:
        with self._change:
            for _ in range(parcels if self._is_my_turn() else 0):
                parcel = self._parcels.popleft()
                self._events -= parcel.count
                self._bytes -= parcel.size
                self._left += 1
            self._change.notify_all()

    def _is_my_turn(self) -> bool:
        return self._thread is threading.current_thread()

    def _store_left_notes(self) -> None:
        for path, losses in left_notes(self._home).items():
            try:
                self._desk.append(losses)
                path.unlink(missing_ok=True)
            except (StorageError, InvalidSettings):
                raise
            except (OSError, LedgerError) as error:
                logger.error("the count of dropped events in %s stays there: %s", path, error)


def _append(group: list[Parcel], desk: Desk) -> None:
    desk.append([event for parcel in group for event in parcel.events])


def _as_losses(parcels: Sequence[Parcel]) -> list[Event]:
    counted: list[Event] = []
    unstored = Losses()
    for parcel in parcels:
        if parcel.losses:
            counted += parcel.events or parcel.losses.as_events()
        else:
            unstored.add(parcel.task, parcel.count, "its process ended", revises=parcel.revises)
    return counted + unstored.as_events()


def _cause(error: Exception) -> str:
    """Only our own messages are sure to repeat no content."""
    return str(error) if isinstance(error, LedgerError) else type(error).__name__


def _size(value: object) -> int:
    """Roughly, in bytes."""
    if isinstance(value, str):
        return len(value)
    members = vars(value) if isinstance(value, Model) else value
    if isinstance(members, dict):
        return sum(map(_size, filter(None, members.values())), 64 * len(members))
    return sum(map(_size, members), 8 * len(members)) if isinstance(members, list | tuple) else 0


_backlogs: WeakSet[Backlog] = WeakSet()


def _after_fork() -> None:
    """The parent stores what was queued, and its thread does not exist here."""
    for backlog in _backlogs:
        backlog._begin_empty()


os.register_at_fork(after_in_child=_after_fork)
