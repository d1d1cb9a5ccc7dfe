"""The times of a shutdown, and the exit that ends it if something does not stop."""

import os
import threading

from ledger.server.refusals import logger

GRACE_SECONDS = 2
"""Until the work of open requests is cancelled."""
CONNECTION_SECONDS = 3
"""Until connections are closed."""
_EXIT_SECONDS = 8  # Docker kills a container 10 seconds after its SIGTERM.


def exit_at_the_latest() -> None:
    """End the process in a few seconds, even if a thread still waits for a lock, a disk or the database.

    That loses nothing that was acknowledged, since all of that is committed.
    """

    def leave() -> None:
        logger.warning(
            "stopping after %d seconds, with work unfinished. All that was acknowledged is stored.",
            _EXIT_SECONDS,
        )
        os._exit(0)

    timer = threading.Timer(_EXIT_SECONDS, leave)
    timer.daemon = True
    timer.start()
