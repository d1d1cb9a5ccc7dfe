"""Programs that fork at awkward moments."""

import fcntl
import os
import signal
import threading
from contextlib import ExitStack, contextmanager

from faults.work import write, write_for_ever
from ledger import Ledger
from ledger.chain import cache
from ledger.files import locked

CHILDREN, BATCHES = 4, 10


def fork_while_writing_and_die():
    """The children write through the ledger that they inherit, and outlive their parent."""
    ledger = Ledger.open()
    write(ledger, "batch-parent")
    threading.Thread(target=write_for_ever, args=("thread", ledger)).start()
    for child in range(CHILDREN):
        write(ledger, f"batch-parent-{child}")
        if not os.fork():
            signal.alarm(60)
            for number in range(BATCHES):
                write(ledger, f"batch-child-{child}-{number}")
            os._exit(0)
    os.kill(os.getpid(), signal.SIGKILL)


def fork_inside_a_transaction_and_die():
    """The child writes, which it can only once the server has seen the parent go."""
    ledger, is_inside = Ledger.open(), threading.Event()
    write(ledger, "batch-parent")

    def stay_inside():
        with ledger._log.transaction():
            is_inside.set()
            signal.pause()

    threading.Thread(target=stay_inside).start()
    is_inside.wait()
    if not os.fork():
        signal.alarm(60)
        write(ledger, "batch-child")
        os._exit(0)
    os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def idle_child():
    if not (child := os.fork()):
        signal.pause()
    try:
        yield
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def fork_under_locks(home):
    """As when one thread forks while another builds the cache, or erases."""
    with ExitStack() as children:
        with cache.emptied(home), locked(home / "erasing.lock"):
            children.enter_context(idle_child())
        for name in ("cache", "erasing.lock"):
            fcntl.flock(os.open(home / name, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
