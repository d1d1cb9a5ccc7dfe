import multiprocessing

import pytest

from ledger import Ledger
from ledger.chain import segments
from ledger.chain.warehouse import Warehouse
from support.caches import answers, ranges
from support.events import append, told


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ENTRIES", 4)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "it's [odd]*" / "kind=x"


def write_and_read(home, name):
    segments.SEGMENT_ENTRIES = 4
    with Ledger.open(home) as ledger:
        for _ in range(4):
            last = append(ledger, told(name), told(name), told(name))[-1].position
            with Warehouse(ledger._log) as warehouse:
                positions = [
                    row["position"] for row in warehouse.rows("SELECT position FROM events ORDER BY 1")
                ]
            assert positions == list(range(len(positions))) and last in positions


def test_several_processes_write_and_read_at_once_and_each_sees_its_newest_entry(ledger):
    with multiprocessing.get_context("fork").Pool(4) as pool:
        pool.starmap(write_and_read, [(ledger.home, name) for name in "abcd"])
    assert len(answers(ledger)[0]) == 48
    assert ranges(ledger) == [(start, start + 4) for start in range(0, 48, 4)]
