from contextlib import closing

import pytest

from ledger.events import TaskRevised
from ledger.store import Log


@pytest.fixture
def log(home):
    with closing(Log(home)) as opened:
        yield opened


@pytest.fixture
def grow():
    def append(log, count):
        log.append([TaskRevised(task="a", instructions="Work.") for _ in range(count)], writer="append")

    return append
