"""Gives each command a process of its own without the seconds that importing the libraries takes.

Run as a program, this loads them once, and then forks for each request on the socket that is its input.
"""

import atexit
import importlib
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

_SECONDS = 120
_STREAMS = ("stdin", "stdout", "stderr")
_NUMBER = struct.Struct("i")

_lock = threading.Lock()
_statuses = []


class Process:
    """A command in a fork. It offers as much of `subprocess.Popen` as the tests use.

    The command is `ledger`, or Python with `-c` or with `-m` and a module that has a `main`.
    A stream is a file, `subprocess.PIPE` for text, or None for /dev/null.
    """

    def __init__(self, command, *, env, stdin=None, stdout=None, stderr=None):
        self.args, self.returncode = list(map(str, command)), None
        self._channel, theirs = socket.socketpair()
        self._opened = ExitStack()
        self._opened.enter_context(self._channel)
        with theirs, ExitStack() as handed_over:
            streams = [self._stream(*each, handed_over) for each in enumerate((stdin, stdout, stderr))]
            with _lock:
                socket.send_fds(
                    _parent(env.get("PYTHONPATH")), [b"."], [each.fileno() for each in (theirs, *streams)]
                )
        self._channel.sendall(json.dumps([self.args, env, str(Path.cwd())]).encode() + b"\n")
        self.pid = self._next_number()

    def _stream(self, descriptor, given, handed_over):
        if given == subprocess.PIPE:
            ours, theirs = os.pipe()
            reader = self._opened.enter_context(os.fdopen(ours, encoding="utf-8"))
            setattr(self, {1: "stdout", 2: "stderr"}[descriptor], reader)
            return handed_over.enter_context(os.fdopen(theirs, "wb"))
        return given or handed_over.enter_context(Path(os.devnull).open("r+b"))

    def _next_number(self):
        return _NUMBER.unpack(self._channel.recv(_NUMBER.size))[0]

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._channel], [], [], timeout)[0]:
            self.returncode = self._next_number()
        return self.returncode

    def wait(self, timeout=_SECONDS):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._opened:
            self.kill()
            self.wait()


def run(command, stdin, environment):
    with ExitStack() as stack:
        files = {name: stack.enter_context(TemporaryFile("w+", encoding="utf-8")) for name in _STREAMS}
        files["stdin"].write(stdin)
        files["stdin"].seek(0)
        status = stack.enter_context(Process(command, env=environment, **files)).wait()
        for file in files.values():
            file.seek(0)
        return subprocess.CompletedProcess(command, status, files["stdout"].read(), files["stderr"].read())


@cache
def _parent(search_path):
    """One for each version of the product."""
    environment = {"LANG": "C.UTF-8"} | ({"PYTHONPATH": search_path} if search_path else {})
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=theirs,
            stdout=subprocess.DEVNULL,
            env=environment,
            cwd=Path(__file__).parents[1],
        )
    atexit.register(process.wait)
    atexit.register(process.kill)
    return ours


def _serve():
    """Tells each child's id, and later its status. Returns in each child, with its request."""
    requests, channels = socket.socket(fileno=os.dup(0)), {}
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake.fileno())
    while True:
        if woken in select.select([woken, requests], [], [])[0]:
            woken.recv(4096)
            while channels and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with channels.pop(ended[0]) as channel:
                    _tell(channel, os.waitstatus_to_exitcode(ended[1]))
            continue
        if not (descriptors := socket.recv_fds(requests, 1, 4)[1]):
            sys.exit()
        channel = socket.socket(fileno=descriptors.pop(0))
        with channel.makefile("rb") as lines:
            request = json.loads(lines.readline())
        if not (child := os.fork()):
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for each in (requests, woken, wake, channel, *channels.values()):
                each.close()
            return descriptors, *request
        for descriptor in descriptors:
            os.close(descriptor)
        channels[child] = channel
        _tell(channel, child)


def _tell(channel, number):
    with suppress(ConnectionError):
        channel.sendall(_NUMBER.pack(number))


def _become(descriptors, command, environment, working_folder):
    for standard, descriptor in enumerate(descriptors):
        os.dup2(descriptor, standard)
        os.close(descriptor)
    # The inherited objects remember what kind of file they had.
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
    os.environ.update(environment)
    os.chdir(working_folder)
    try:
        _run(command)
    except SystemExit as ending:
        if isinstance(ending.code, int):
            _statuses.append(ending.code)
        raise
    _statuses.append(0)


def _run(command):
    match command:
        case [_, "-c", program, *arguments]:
            sys.argv = ["-c", *arguments]
            exec(program, {"__name__": "__main__"})
        case [_, "-m", module, *arguments] | [_, "-EP", "-m", module, *arguments]:
            sys.argv = [module, *arguments]
            importlib.import_module(module).main()
        case _:
            sys.argv = command
            importlib.import_module("ledger_cli.app").main()


def _leave():
    """The last thing that runs at exit. Taking the modules apart would cost more than most commands do."""
    for status in _statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    atexit.register(_leave)
    importlib.import_module("support.preloaded")
    _become(*_serve())
