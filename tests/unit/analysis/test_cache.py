import shutil
import sqlite3
from contextlib import closing

import duckdb
import pytest

from ledger import Ledger, StorageError
from support.caches import answers, ranges, segments
from support.events import answered, append, delegation, event, saw, told


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr("ledger.chain.segments.SEGMENT_ENTRIES", 4)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "it's [odd]*" / "kind=x"


@pytest.fixture
def filled(ledger):
    arguments = {"text": "NUL \0 lone \ud83d", "big": 2**64 + 1}
    calls = [event("tool.called", "child", tool="x", arguments=arguments) for _ in range(4)]
    spawn, brief = delegation("top", "child")
    spawn["authority"] = {"permissions": {"x": "ask"}, "write_paths": []}
    append(ledger, told("top"), spawn, brief, *calls, told("top", "Tabs."), answered("child"), saw("top"))
    return ledger


def test_segments_follow_the_log_and_full_ones_are_never_rewritten(filled):
    assert len(answers(filled)[0]) == 10
    assert ranges(filled) == [(0, 4), (4, 8), (8, 10)]
    written = [path.stat().st_ino for path in segments(filled)[:2]]
    append(filled, told("top"), told("top"), told("top"))
    assert [row["position"] for row in answers(filled)[0]] == list(range(13))
    assert ranges(filled) == [(0, 4), (4, 8), (8, 12), (12, 13)]
    assert [path.stat().st_ino for path in segments(filled)[:2]] == written
    assert {path.stat().st_mode & 0o077 for path in (filled.home / "cache", *segments(filled))} == {0}


def test_deleting_the_cache_changes_no_answer(filled):
    built, cached = answers(filled), answers(filled)
    shutil.rmtree(filled.home / "cache")
    assert built == cached == answers(filled)
    assert built[3][0]["late"] is True and str(2**64 + 1) in built[2][0]["arguments"]


def test_a_damaged_cache_is_rebuilt(filled):
    before = answers(filled)
    first, second, last = segments(filled)
    first.write_bytes(second.read_bytes())
    last.write_bytes(last.read_bytes()[:-9])
    (first.parent / "000000000004-left-over").touch()
    assert answers(filled) == before
    assert ranges(filled) == [(0, 4), (4, 8), (8, 10)]


def test_the_cache_of_another_log_is_not_used(filled, tmp_path):
    answers(filled)
    with Ledger.open(tmp_path / "other") as other:
        append(other, *(told("someone") for _ in range(10)))
        shutil.copytree(filled.home / "cache", other.home / "cache")
        assert [task.task for task in other.tasks()] == ["someone"]


def test_a_cache_that_cannot_be_written_is_done_without(filled):
    (filled.home / "cache").touch()
    without = answers(filled)
    (filled.home / "cache").unlink()
    assert without == answers(filled)


def test_an_entry_that_is_gone_from_the_log_is_not_passed_over(filled):
    with closing(sqlite3.connect(filled.home / "ledger.db")) as database:
        database.executescript("DROP TRIGGER no_entry_delete; DELETE FROM entry WHERE position = 5")
    with pytest.raises(StorageError, match="entry 5 is missing"):
        answers(filled)


def test_a_connection_keeps_its_view_and_cannot_touch_the_log(filled):
    connection = filled.connect()
    append(filled, *(told("top") for _ in range(5)))
    assert len(answers(filled)[0]) == 15
    assert connection.sql("SELECT count(*) FROM events").fetchall() == [(10,)]
    target = str(filled.home / "ledger.db").replace("'", "''")
    for statement in (f"COPY (SELECT 1) TO '{target}'", "SET enable_external_access = true"):
        with pytest.raises(duckdb.Error):
            connection.execute(statement)
    assert len(filled.trace("top").revisions) == 7
