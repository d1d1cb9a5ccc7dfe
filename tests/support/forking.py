"""Gives each command a process of its own without the second that importing the libraries takes.

Run as a program, this loads them once and then forks for each request on its standard input.
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

_PRELOADED = (
    "ledger_cli.app",
    "ledger_cli.terminal",
    "ledger.api.ledger",
    "ledger.audit.report.gathering",
)
_STREAMS = ("stdin", "stdout", "stderr")
_SECONDS = 120

_lock = threading.Lock()


def run(command, stdin, environment):
    with _lock, TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in _STREAMS]
        for file, text in zip(files, (stdin, "", ""), strict=True):
            file.write_text(text, "utf-8")
        print(json.dumps([command, environment, str(Path.cwd()), folder]), file=_parent().stdin, flush=True)
        status = int(_parent().stdout.readline())
        return subprocess.CompletedProcess(command, status, *(file.read_text("utf-8") for file in files[1:]))


@cache
def _parent():
    return subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={"LANG": "C.UTF-8"},
    )


def _become(command, environment, working_folder, folder):
    signal.alarm(_SECONDS)
    os.environ.update(environment)
    os.chdir(working_folder)
    for descriptor, name in enumerate(_STREAMS):
        os.dup2(os.open(Path(folder, name), os.O_RDWR), descriptor)
    sys.argv = command
    sys.exit(sys.modules["ledger_cli.app"].main())


if __name__ == "__main__":
    for module in _PRELOADED:
        importlib.import_module(module)
    for request in sys.stdin:
        if not (child := os.fork()):
            _become(*json.loads(request))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
