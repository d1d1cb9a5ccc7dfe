"""Spreads work over the cores, in forked processes that cannot outlive their parent."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ledger.errors import LedgerError

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 4  # Each takes memory of its own, and writers take turns.
_work: Callable[[int], Any]


def in_parallel(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Like `map`. The work and the items are inherited, so only the results must be picklable.

    A process with threads does all of it itself: a lock that one of them holds would stay held in a child.
    """
    workers = min(len(items), _cores(), _MAX_WORKERS)
    if workers < 2 or threading.active_count() > 1:
        yield from map(work, items)
        return

    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    if multiprocessing.current_process().daemon:  # Such a process may have no children.
        yield from map(work, items)
        return
    watched, held = os.pipe()
    arguments = (lambda index: work(items[index])), watched, held
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, arguments)
    try:
        # Not `pool.map`: left early, it cancels the rest, and Python 3.11 then prints a traceback.
        pending = deque(pool.submit(_do, index) for index in range(len(items)))
        while pending:
            yield pending.popleft().result()
        pool.shutdown()
    except BrokenProcessPool:
        raise LedgerError("a worker process was ended, perhaps for lack of memory") from None
    finally:
        os.close(held)
        os.close(watched)
        pool.shutdown()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(work: Callable[[int], Any], watched: int, held: int) -> None:
    """The worker ends when the parent lets go of the pipe, whether it gives up or is killed."""
    global _work
    _work = work
    os.close(held)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        os.read(watched, 1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _do(index: int) -> Any:
    return _work(index)
