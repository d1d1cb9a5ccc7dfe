"""Runs `ledger watch` in a process of its own."""

import subprocess
from contextlib import contextmanager

from support import forking
from support.command import EXECUTABLE


@contextmanager
def watching(cli, *options):
    command = [EXECUTABLE, "watch", "--interval", "0.1", *options]
    with forking.Process(
        command, env=cli.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as watcher:
        try:
            yield watcher
        finally:
            watcher.terminate()
        assert watcher.wait() == 0
