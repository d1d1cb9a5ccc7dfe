"""Waits for a PostgreSQL that is frozen, locked or merely slow, directly and through PgBouncer."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest

from ledger import Ledger, StorageError
from ledger.store import Log
from ledger.store.postgres import watching
from support.command import Command
from support.events import as_lines, event
from support.logs import records, revised
from support.postgres import execute, stopped
from support.server import serving

PRIVATE = "The patient is Zebulon."


@pytest.fixture
def url(postgres):
    return postgres.new_database() + "&connect_timeout=2"


@pytest.fixture
def pooler(postgres, url):
    if not (program := shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PgBouncer")
    return lambda **options: postgres.behind_pgbouncer(url, program, **options)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watching, "_QUIET_SECONDS", 0.2)


def test_a_frozen_database_gives_503_and_a_clear_error_and_then_work_goes_on(cli, postgres):
    token = cli("token", "create", "device", "write").stdout.strip()
    with serving(cli) as server, ThreadPoolExecutor(8) as threads:

        def write(number):
            return server.post("/api/v1/events", json=[event("task.started", f"t{number}")], token=token)

        assert write(0).ok
        with postgres.frozen():
            asked = [threads.submit(write, number) for number in range(1, 6)]
            asked.append(threads.submit(server.get, "/api/v1/tasks"))
            assert "the database does not answer" in cli("status", status=2).stderr
            for answer in (each.result() for each in asked):
                assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
                assert "the database does not answer" in answer.json()["error"]
        assert write(6).ok
        with postgres.frozen():
            server.process.terminate()
            assert server.process.wait(30) == 0
    assert [each["task"] for each in cli.json("tasks")] == ["t0", "t6"]


def test_a_commit_without_an_answer_is_not_called_lost(postgres, pooler, home, impatient):
    with pooler() as pooled, closing(Log(home, pooled)) as log, ExitStack() as later:
        unknown = pytest.raises(StorageError, match=r"does not answer.* unknown whether the write was stored")
        with unknown, log.transaction():
            later.enter_context(postgres.frozen())
        later.close()
        log.append([revised()], writer="test")


def test_one_session_that_hangs_is_replaced(log, url, impatient):
    log.append([revised()], writer="test")
    with log.snapshot() as snapshot:
        session = snapshot._value("SELECT pg_backend_pid()")
    with stopped(session):
        log.append([revised()], writer="test")
    assert len(records(log)) == 2


def test_a_statement_may_take_longer_than_a_frozen_server_is_waited_for(log, impatient):
    log.create()
    with log.snapshot() as snapshot:
        assert snapshot._value("SELECT 1 FROM pg_sleep(2.6)") == 1


def test_a_wait_for_the_lock_has_a_message_and_an_end(log, cli, url):
    log.create()
    with log.snapshot() as snapshot:
        assert snapshot._value("SHOW lock_timeout") == "30s"
    with psycopg.connect(url) as holder:
        holder.execute("SELECT FROM head FOR UPDATE")
        shorter = f"{url}&options=-clock_timeout%3D2s"
        said = cli(
            "append", stdin=as_lines([event("task.started", "t")]), status=2, LEDGER_URL=shorter
        ).stderr
        assert (
            f"Warning: waiting for a lock in {log.name}" in said and f"id {holder.info.backend_pid}" in said
        )
    assert "held a lock for longer than lock_timeout" in said


def test_writers_readers_and_erasure_work_through_pgbouncer(postgres, pooler, url, home, private_home):
    def record(number):
        with Ledger.open(home, url=pooled) as ledger:
            return [ledger.task(f"agent-{number}", PRIVATE).id for _ in range(12)]

    def in_table_files():
        execute(url, "CHECKPOINT")
        ((oid,),) = execute(url, "SELECT oid FROM pg_database WHERE datname = current_database()")
        return any(
            PRIVATE.encode() in each.read_bytes() for each in (postgres.folder / f"data/base/{oid}").iterdir()
        )

    with pooler() as pooled, ThreadPoolExecutor() as threads:
        cli = Command(home, private_home, pooled)
        tasks = {task for some in threads.map(record, range(3)) for task in some}
        assert {each["task"] for each in cli.json("tasks")} == tasks and in_table_files()
        cli("erase", "--matching", "Zebulon", "--reason", "Asked for.", "--yes")
        assert not in_table_files() and not cli.json("verify")["erasure_unfinished"]
        assert {execute(pooled, "SHOW lock_timeout")[0][0] for _ in range(4)} == {"0"}


def test_a_pool_without_a_free_session_does_not_fail_a_statement_that_ends(pooler, home, impatient):
    with pooler(sessions=1) as pooled, closing(Log(home, pooled)) as log:
        log.create()
        with log.snapshot() as snapshot:
            assert snapshot._value("SELECT 1 FROM pg_sleep(0.8)") == 1


@pytest.mark.parametrize(
    ("mode", "more"), [("statement", ""), ("transaction", "&options=-csearch_path%3Daudit")]
)
def test_what_pgbouncer_refuses_is_blamed_on_it(pooler, home, mode, more):
    with pooler(mode=mode) as pooled, pytest.raises(StorageError, match="PgBouncer"):
        Ledger.open(home, url=pooled + more).task("lead", "Work.")
