"""Lets one thread cancel the work that another does on the log, whichever database that work is waiting for.

The work runs inside `Cancellation.applied()`, where connections find the cancellation in a context variable.
Outside such a block, as in a command, the functions of this module do nothing.
"""

import sqlite3
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

C = TypeVar("C")

_REPEAT_SECONDS = 0.05
_SQLITE_STEPS_PER_CHECK = 10_000


class Cancelled(BaseException):
    """The work was cancelled. It is no Exception, so nothing takes it for damage or tries another way."""


class Cancellation:
    """The means to cancel one piece of work. Once it is cancelled, the work begins no commit."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self.has_committed = False
        """Whether the work has begun a commit, and so may have stored something."""
        self._interrupts: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()
        self._lock = threading.Lock()
        self._is_running = False
        self._ended = threading.Event()

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Run the block as the work. After `cancel`, any error in it becomes Cancelled."""
        token = _current.set(self)
        self._is_running = True
        try:
            check()
            with _raising_cancelled():
                yield
        except Cancelled as error:
            _clear_frames(error)
            raise
        finally:
            _current.reset(token)
            with self._lock:
                self._interrupts.clear()
            self._ended.set()

    def cancel(self) -> None:
        """Ask the work to stop, without waiting for it. `has_committed` is final afterwards."""
        with self._lock:
            was_cancelled, self.is_cancelled = self.is_cancelled, True
        if self._is_running and not was_cancelled:
            threading.Thread(target=self._keep_interrupting, daemon=True).start()

    def _keep_interrupting(self) -> None:
        """An interrupt that falls between two statements is lost, so one is not enough."""
        while not self._ended.is_set():
            with self._lock:
                for connection, interrupt in self._interrupts.items():
                    interrupt(connection)
            self._ended.wait(_REPEAT_SECONDS)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def is_cancelled() -> bool:
    return bool((current := _current.get()) and current.is_cancelled)


def check() -> None:
    """Raise Cancelled if the current work is cancelled."""
    if is_cancelled():
        raise Cancelled


def before_commit() -> None:
    """Either raise Cancelled, or note that the current work may store something."""
    if current := _current.get():
        with current._lock:
            check()
            current.has_committed = True


def on_cancel(connection: C, interrupt: Callable[[C], None]) -> None:
    """Have a connection interrupted, from another thread and repeatedly, if the current work is cancelled."""
    if current := _current.get():
        with current._lock:
            current._interrupts[connection] = interrupt


@contextmanager
def interrupting(
    connection: sqlite3.Connection, only_if: Callable[[], bool] = lambda: True
) -> Iterator[None]:
    """Interrupts SQLite's statements within the block if the current work is cancelled.

    Unlike `Connection.interrupt`, a progress handler cannot hit the rollback that follows.
    """
    if not (current := _current.get()):
        yield
        return
    connection.set_progress_handler(lambda: current.is_cancelled and only_if(), _SQLITE_STEPS_PER_CHECK)
    try:
        with _raising_cancelled():
            yield
    finally:
        connection.set_progress_handler(None, 0)


def _clear_frames(error: BaseException | None) -> None:
    """Drop the work's variables. A suspended generator may hold a lock that only this thread can release."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


@contextmanager
def _raising_cancelled() -> Iterator[None]:
    try:
        yield
    except Exception:
        check()
        raise
