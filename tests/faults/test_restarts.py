import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from threading import Event

import pytest

from faults.processes import Process
from faults.work import batch, write_for_ever
from support.command import Command
from support.events import as_lines
from support.server import serving
from support.waiting import eventually

pytestmark = pytest.mark.parametrize("url", ["postgresql"], indirect=True)


@contextmanager
def stopped(postgres, *, crash):
    postgres.stop(crash=crash)
    try:
        yield
    finally:
        postgres.start()


class Client:
    """Sends batches to `ledger serve`, and the same one again after a 503."""

    def __init__(self, server, name):
        self._server, self._name = server, name
        self.acknowledged, self.errors = [], []

    def send_until(self, done):
        for name in (f"batch-{self._name}-{number}" for number in count()):
            while not self._is_taken(name):
                if done.wait(0.02):
                    return
            self.acknowledged.append(name)
            if done.wait(0.02):
                return

    def _is_taken(self, name):
        answer = self._server.post(
            "/api/v1/events", as_lines(batch(name)), headers={"Content-Type": "application/x-ndjson"}
        )
        if answer.status_code != 200:
            assert (answer.status_code, answer.headers.get("Retry-After")) == (503, "1"), answer.text
            self.errors.append(answer.json()["error"])
        return answer.ok


class Writer:
    """Writes to the database from a process of its own."""

    def __init__(self, site, name):
        self.process = Process(site, write_for_ever, name)

    @property
    def acknowledged(self):
        return self.process.stdout.split()

    @property
    def errors(self):
        """The driver may log a warning of its own among them."""
        return [line for line in self.process.stderr.splitlines() if line.startswith("Error: ")]


@contextmanager
def under_load(site):
    with ExitStack() as stack:
        server = stack.enter_context(serving(Command(site.home, site.folder, site.url)))
        clients = [Client(server, f"client{number}") for number in range(2)]
        threads, done = stack.enter_context(ThreadPoolExecutor()), Event()
        sending = [threads.submit(client.send_until, done) for client in clients]
        stack.callback(done.set)
        writers = [Writer(site, f"writer{number}") for number in range(2)]
        for writer in writers:
            stack.callback(writer.process.kill)
        yield clients + writers
    for each in sending:
        each.result()


def wait_for_more(senders, what):
    before = [len(getattr(sender, what)) for sender in senders]
    eventually(lambda: all(len(getattr(each, what)) > n for each, n in zip(senders, before, strict=True)))


def test_writers_and_the_server_ride_out_restarts_of_the_database(site, postgres, random, times, tally):
    with under_load(site) as senders:
        for crash in (True, False) * times(1, 10):
            wait_for_more(senders, "acknowledged")
            time.sleep(random.uniform(0, 0.1))
            with stopped(postgres, crash=crash):
                wait_for_more(senders, "errors")
            tally["crashes" if crash else "shutdowns"] += 1
        wait_for_more(senders, "acknowledged")
    site.settle()
    for sender in senders:
        site.acknowledged.update(sender.acknowledged)
        assert [error for error in sender.errors if "the ledger in postgresql://" not in error] == []
        tally["batches acknowledged"] += len(sender.acknowledged)
        tally["errors"] += len(sender.errors)
    assert len(site.check()) <= len(senders)


def test_commands_name_a_database_that_is_away(site, postgres, logs):
    with stopped(postgres, crash=True):
        for command in (("append", site.file_of("batch-new")), ("import", logs), ("tasks",), ("verify",)):
            done = site.run(*command)
            assert done.status == 2
            assert done.complaint.startswith("Error: cannot read the ledger in postgresql://")
    assert not site.check()
