"""Runs the command's entry point in the test's own process, with the streams and environment of another."""

import io
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from unittest.mock import patch

from ledger_cli.app import main


def run(command, stdin, environment):
    streams = {"stdin": _stream(stdin), "stdout": _stream(), "stderr": _stream()}
    with ExitStack() as stack:
        stack.callback(time.tzset)
        stack.enter_context(patch.dict(os.environ, environment, clear=True))
        time.tzset()
        stack.enter_context(patch.multiple(sys, argv=command, excepthook=sys.excepthook, **streams))
        status = _status()
    return subprocess.CompletedProcess(command, status, _text(streams["stdout"]), _text(streams["stderr"]))


def _status():
    try:
        main()
    except SystemExit as ending:
        return ending.code or 0
    return 0


def _stream(text=""):
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def _text(stream):
    stream.seek(0)
    return stream.read()
