"""Keeps database connections from crossing a fork.

SQLite remembers its file locks per process. A forked child inherits that memory but not the locks, so
even a new connection there would write unprotected. An inherited DuckDB connection crashes the child.
"""

import os
import threading
import weakref
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import Generic, Protocol, TypeVar


class _Closable(Protocol):
    """A connection, as far as this module needs one."""

    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)


class SharedConnection(ABC, Generic[C]):
    """One connection, which threads take in turn. It closes before a fork, and reopens on next use."""

    is_on_a_server = False
    """A server may never answer. So a fork does not wait for its connection, and the child abandons that."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._open: C | None = None
        with _registry_lock:
            _registry.add(self)

    @abstractmethod
    def _connect(self) -> C: ...

    def _connection(self) -> C:
        """The connection, opened if need be. The caller must hold `_lock`."""
        if self._open is None:
            self._open = self._connect()
        return self._open

    def close(self) -> None:
        with self._lock:
            if self._open is not None:
                self._open.close()
                self._open = None

    def _abandon(self) -> None:
        """In a forked child, forget a connection that one of the parent's threads was using."""
        self._lock, self._open = threading.RLock(), None


_registry: weakref.WeakSet[SharedConnection] = weakref.WeakSet()  # type: ignore[type-arg]
_registry_lock = threading.Lock()
_locks_held = ExitStack()
_busy: list[SharedConnection] = []  # type: ignore[type-arg]


def _before_fork() -> None:
    _registry_lock.acquire()
    for shared in _registry:
        if shared._lock.acquire(blocking=not shared.is_on_a_server):
            _locks_held.callback(shared._lock.release)
            shared.close()
        else:
            _busy.append(shared)


def _after_fork() -> None:
    _busy.clear()
    _locks_held.close()
    _registry_lock.release()


def _in_child() -> None:
    for shared in _busy:
        shared._abandon()
    _after_fork()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
