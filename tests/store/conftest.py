from contextlib import closing

import pytest

from ledger.store import Log


@pytest.fixture
def log(home, url):
    with closing(Log(home, url)) as opened:
        yield opened
