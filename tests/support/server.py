"""Runs `ledger serve` in a process of its own, on a free port."""

import os
import subprocess
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryFile

import requests

from support import forking
from support.command import EXECUTABLE


def _is_address(line):
    return "Access" not in line


class Server:
    def __init__(self, process, home, complaints):
        self.process, self.home = process, home
        first_line = process.stdout.readline()
        assert first_line.startswith("Serving on "), first_line
        self.url = first_line.split()[-1].replace("0.0.0.0", "127.0.0.1")
        self._complaints = complaints
        addresses = dict(line.split(None, 1) for line in takewhile(_is_address, process.stdout))
        self.grpc_address = (
            addresses.get("gRPC", "").strip().rpartition("/")[2].replace("0.0.0.0", "127.0.0.1")
        )

    def log(self):
        """What it has warned of so far, on one line."""
        return " ".join(os.pread(self._complaints.fileno(), 2**20, 0).decode().split())

    def request(self, method, path, token=None, headers=(), **options):
        headers = dict(headers) | ({"Authorization": f"Bearer {token}"} if token else {})
        with requests.Session() as session:
            session.trust_env = False  # No proxy.
            return session.request(method, self.url + path, headers=headers, timeout=60, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, data=None, **options):
        return self.request("POST", path, data=data, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def serving(cli, *arguments, start=forking.Process, **environment):
    """`cli` is a `Command`, and says which ledger to serve."""
    command = [EXECUTABLE, "serve", "--port", "0", *map(str, arguments)]
    with (
        TemporaryFile("w+") as complaints,
        start(
            command, stdout=subprocess.PIPE, stderr=complaints, env=cli.environment | environment
        ) as process,
    ):
        try:
            yield Server(process, Path(cli.environment["LEDGER_HOME"]), complaints)
        finally:
            process.terminate()
            process.wait(60)
            complaints.seek(0)
            print(said := complaints.read())
    assert "Traceback" not in said
