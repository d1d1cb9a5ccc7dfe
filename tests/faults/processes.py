"""Runs work in a process that is forked with the libraries loaded, so that a fault meets the work itself."""

import inspect
import multiprocessing
import os
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import mkdtemp

SEGMENT_ENTRIES = 100
"""So that a small log has a cache of several segments."""

_forking = multiprocessing.get_context("forkserver")
_forking.set_forkserver_preload(
    [
        "pytest",  # Each child loads the main module again.
        "ledger.integrity.verification",
        "ledger.api.ledger",
        "ledger.sources.claude_code",
        "ledger.sources.codex",
        "ledger.sources.vibe",
        "ledger.store.postgres",
        "ledger_cli.app",
        "ledger_cli.terminal",
        "ledger_cli.views.erasure",
        "ledger_cli.views.imports",
    ]
)
_SECONDS = 120


class Process:
    """The work has just begun when this is made. `fault` is a context that the process enters first."""

    def __init__(self, site, work, *arguments, fault=nullcontext):
        self._folder = Path(mkdtemp(dir=site.folder))
        begun, begin = _forking.Pipe(duplex=False)
        setting = (site.environment, self._folder, fault, begin)
        self._process = _forking.Process(target=_become, args=(*setting, work, arguments), daemon=True)
        self._process.start()
        begin.close()
        with begun:
            begun.recv()
        self._start = time.monotonic()

    def wait(self):
        self._process.join(_SECONDS)
        self.seconds, self.status = time.monotonic() - self._start, self._process.exitcode
        self._process.kill()
        assert self.status is not None, "it hangs"
        assert "Traceback" not in self.stderr, self.stderr
        return self

    def kill(self, after=0):
        self._process.join(after)
        self._process.kill()
        return self.wait()

    @property
    def stdout(self):
        return (self._folder / "stdout").read_text()

    @property
    def stderr(self):
        return (self._folder / "stderr").read_text()

    @property
    def complaint(self):
        return " ".join(self.stderr.split())


def _become(environment, folder, fault, begin, work, arguments):
    from ledger.chain import segments

    segments.SEGMENT_ENTRIES = SEGMENT_ENTRIES
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    with fault():
        if inspect.isgeneratorfunction(work):  # It gets ready first, and yields when it is.
            next(steps := work(*arguments))
            begin.send(None)
            next(steps, None)
        else:
            begin.send(None)
            work(*arguments)


def command(*arguments):
    from ledger_cli.app import main

    sys.argv = ["ledger", *map(str, arguments)]
    main()
