"""A request's work is cancelled at its time limit, when its client leaves, and at SIGTERM."""

import asyncio
import socket
from contextlib import closing, contextmanager

import pytest

from ledger import Ledger
from ledger.chain import duck
from ledger.readmodel import file
from ledger.readmodel.model import read
from ledger.server.executor import Executor
from ledger.server.refusals import Refusal
from ledger.store import cancellation
from ledger.store.appending import draft
from support.events import event
from support.logs import records, revised
from support.postgres import execute
from support.server import serving
from support.waiting import eventually

ENDLESS = "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n FROM up) SELECT count(*) FROM up"
ENDLESS_RULE = """
[rules.endless]
sql = "SELECT 't' AS task, [0] AS entries FROM range(1_000_000_000_000_000) WHERE hash(range) = 7"
"""


def in_the_log(ledger):
    with ledger._log.snapshot() as snapshot:
        snapshot._value(ENDLESS)


def in_duckdb(_):
    with closing(duck.connect()) as connection:
        connection.execute(ENDLESS)


def amid_a_snapshot(ledger):
    def views():
        with ledger._log.snapshot() as snapshot:
            yield snapshot

    next(suspended := views())
    in_duckdb(suspended)


def refused(home, url, work, **options):
    """The answer to work that outlasts its time, once the executor has done another job."""

    async def ask(executor):
        with pytest.raises(Refusal) as refusal:
            await executor.call(work, time_limit=0.3)
        assert await executor.run(records) is not None
        return refusal.value

    with closing(Executor(Ledger.open(home, url=url), wait_limit=60, time_limit=60, **options)) as executor:
        refusal = asyncio.run(ask(executor))
    assert refusal.status == 503
    return str(refusal)


@pytest.mark.both_databases
@pytest.mark.parametrize("work", [in_the_log, in_duckdb, amid_a_snapshot])
def test_a_query_is_interrupted_when_its_time_is_up(log, home, url, work):
    log.create()
    assert "interrupted after 0.3 seconds. Nothing was stored" in refused(home, url, work)
    if url:
        eventually(
            lambda: not execute(url, "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'WITH RECURSIVE up%'")
        )


def test_an_interrupted_query_does_not_cost_the_read_model(ledger, home):
    ledger.task("lead", "Work.")
    ledger.tasks()
    refused(home, None, lambda opened: read(opened._log, opened._engine, lambda model: model.rows(ENDLESS)))
    (path,) = file.all_in(home)
    assert file.is_sealed(path)
    assert read(ledger._log, ledger._engine, lambda model: model.state()["seen"]) == 2


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("early", "said"), [(0, "Nothing was stored"), (1, "unknown whether the write was stored")]
)
def test_a_write_is_called_not_stored_only_if_it_never_will_be(log, home, url, early, said):
    def write(ledger):
        for _ in range(early):
            ledger._log.append([revised()], writer="test")
        with ledger._log.transaction() as transaction:
            transaction.append(draft([revised()], transaction.content_filter), writer="test")
            eventually(cancellation.is_cancelled)

    log.append([revised()], writer="test")
    assert said in refused(home, url, write, writes=True)
    assert len(records(log)) == 1 + early


@contextmanager
def sending(server, request):
    host, _, port = server.url.removeprefix("http://").partition(":")
    with socket.create_connection((host, int(port)), timeout=60) as client:
        client.sendall(request.replace("\n", "\r\n").encode())
        yield client


def test_a_long_target_blocks_nothing_nor_does_an_audit_whose_client_left(cli, home):
    with serving(cli) as server:
        call = event("tool.called", "t", tool="Read", effect="read", targets=["a/" * 500_000])
        assert server.post("/api/v1/events", json=[call]).ok
        assert [each["rule"] for each in server.get("/api/v1/findings").json()["findings"]] == [
            "limit-exceeded"
        ]
        (home / "policy.toml").write_text(ENDLESS_RULE)
        with sending(server, "GET /api/v1/findings HTTP/1.1\nHost: localhost\n\n") as client:
            client.settimeout(1.5)
            with pytest.raises(TimeoutError):
                client.recv(1)
        assert server.get("/api/v1/tasks").status_code == 200
        assert "interrupted after" not in server.log()


def test_sigterm_answers_what_is_open_and_keeps_what_was_acknowledged(cli, home):
    upload = "POST /api/v1/events HTTP/1.1\nHost: localhost\nContent-Length: 9\n\n["
    home.mkdir()
    (home / "policy.toml").write_text(ENDLESS_RULE)
    with serving(cli) as server:
        with (
            sending(server, "GET /api/v1/findings HTTP/1.1\nHost: localhost\n\n") as auditor,
            sending(server, upload) as slow,
        ):
            assert server.post("/api/v1/events", json=[event("task.started", "t")]).ok
            server.process.terminate()
            for client in (auditor, slow):
                answer = client.makefile().read()
                assert answer.startswith("HTTP/1.1 503") and "the server is stopping" in answer
        assert server.process.wait(30) == 0
        assert "work unfinished" not in server.log()
    assert cli.json("verify")["size"] == 1
