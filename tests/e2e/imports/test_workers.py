"""A large import, refresh and verification use several processes, and give what one would."""

import os
import signal
import subprocess
import sys

import pytest

from ledger import Ledger
from support import forking
from support.claude_code import Agent
from support.growing import standing
from support.tampering import tamper

pytestmark = pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")

AS_IF_LARGE = """
import sys
from ledger import Ledger
from ledger.ingest.logs import importing
from ledger.integrity import verification
from ledger.readmodel import model

importing._BYTES_WORTH_A_FORK = importing._EVENTS_WORTH_A_REFRESH = verification._ENTRIES_WORTH_A_FORK = 0
model._ENTRIES_AT_ONCE = 1
forks = []
sys.addaudithook(lambda event, _: event == "os.fork" and forks.append(1))
with Ledger.open() as ledger:
"""
BUSY = """
import os, time
from ledger.workers import in_parallel
list(in_parallel(lambda _: os.write(1, b"%d\\n" % os.getpid()) and time.sleep(600), [1, 2]))
"""
ABANDONED = """
import time
from ledger.workers import in_parallel
print(next(in_parallel(time.sleep, [0, *[600] * 20])))
"""


def test_work_that_is_abandoned_ends_without_a_traceback(cli):
    done = forking.run([sys.executable, "-c", ABANDONED], "", cli.environment)
    assert (done.returncode, done.stdout, done.stderr) == (0, "None\n", "")


def as_if_large(cli, statement):
    program = f"{AS_IF_LARGE}    print({statement}, bool(forks))"
    done = forking.run([sys.executable, "-c", program], "", cli.environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture
def logs(tmp_path):
    for number in range(6):
        session = Agent(tmp_path / ".claude/projects/shop")
        session.prompt(f"Mend part {number}.")
        (child := session.spawn("Find the cause.")).answer("Found it.")
        session.notify(child, "Found it.")
        session.answer("Mended.")
    with session.path.open("a") as log:
        log.write("{broken\n")
    return tmp_path


@pytest.mark.both_databases
def test_an_import_by_workers_stores_and_reports_what_one_process_does(cli, ledger, logs, new_folder):
    said = as_if_large(cli, f"(summary := ledger.import_logs({str(logs)!r})).added, len(summary.problems)")
    with Ledger.open(new_folder("alone")) as alone:
        assert said == [str(alone.import_logs(logs).added), "1", "True"]
        assert (standing(ledger), ledger.tasks()) == (standing(alone), alone.tasks())
    assert "6 top tasks equal" in str(ledger.verify().checks)


def test_checks_side_by_side_find_what_they_find_in_turn(cli, ledger, logs):
    ledger.import_logs(logs)
    for statement in ("SELECT 1", "DELETE FROM original", "UPDATE entry SET kind = 'x' WHERE position = 3"):
        tamper(ledger.home, statement)
        assert as_if_large(cli, "ledger.verify()") == [*str(ledger.verify()).split(), "True"]
    assert ledger.verify().first_damage.position == 3


def test_workers_end_when_their_parent_is_killed():
    with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE) as parent:
        workers = {int(parent.stdout.readline()) for _ in range(2)}
        parent.send_signal(signal.SIGKILL)
        assert parent.pid not in workers and parent.stdout.read() == b""  # It ends when all have closed it.
