import asyncio
import json
import runpy
import subprocess
import sys
import threading

import pytest
from a2a import plugins
from a2a.client import ClientCallContext, create_client
from a2a.types import CancelTaskRequest, GetTaskRequest, ListTasksRequest, SubscribeToTaskRequest
from a2a.utils.errors import A2AError

from ledger import READ_ONLY, READ_WRITE, AuthorityWidened, LateResult, Ledger, NotFound, ResultRefused
from ledger.a2a import LedgerPlugin
from ledger.chain.warehouse import Warehouse
from ledger.files import locked
from ledger.store import Log
from support.a2a_live import connected, request, send
from support.logs import records
from support.manual import ROOT

NOW = {"return_immediately": True}


@pytest.fixture
def wire(tmp_path):
    return tmp_path / "wire.jsonl"


@pytest.fixture
def plugin(ledger):
    return LedgerPlugin(ledger)


def rows(ledger, sql):
    """Quicker than `connect`, which runs every rule first."""
    with Warehouse(ledger._log) as views:
        return [tuple(row.values()) for row in views.rows(sql)]


def story(ledger):
    return rows(
        ledger,
        "SELECT instructions, status, text, complete, late IS true FROM revisions JOIN tasks USING (task)"
        " LEFT JOIN results USING (task, revision) WHERE agent = 'reviewer' ORDER BY ALL",
    )


async def play(client, agent):
    slow = client.send_message(request("Wait for commas.", terms={"revision": "1"}))
    first = (await anext(slow)).task
    await send(client, "Semicolons.", terms={"revision": "2"}, context_id=first.context_id)
    doomed = client.send_message(request("Wait for ever."))
    canceled, *_ = [(await anext(doomed)).task for _ in range(3)]
    await client.cancel_task(CancelTaskRequest(id=canceled.id))
    [_ async for _ in doomed]
    agent.go_on.set()
    [_ async for _ in slow]
    asked = (await send(client, "Ask."))[0].task
    await send(client, "Comma.", task_id=asked.id, context_id=asked.context_id)
    await client.get_task(GetTaskRequest(id=asked.id, history_length=1))
    await send(client, "Ping.")
    with pytest.raises(A2AError):
        await client.get_task(GetTaskRequest(id="nothing"))


@pytest.mark.parametrize(
    ("binding", "version"), [("JSONRPC", "1.0"), ("JSONRPC", "0.3"), ("HTTP+JSON", "0.3")]
)
def test_client_server_and_capture_each_tell_the_same_story(ledger, plugin, tmp_path, wire, binding, version):
    async def run(server):
        async with connected(wire, client=plugin, server=server, binding=binding, version=version) as pair:
            await play(*pair)

    with Ledger.open(tmp_path / "server") as theirs, Ledger.open(tmp_path / "capture") as imported:
        asyncio.run(run(LedgerPlugin(theirs)))
        summary = imported.import_logs(wire)
        assert (summary.problems, summary.caveats, summary.unrecognised) == ([], [], {})
        assert story(imported) == [
            ("Ask.", "completed", "Which?", False, False),
            ("Comma.", "completed", "Did: Comma.", True, False),
            ("Ping.", "completed", "Pong", True, False),
            ("Semicolons.", "completed", "Did: Semicolons.", True, False),
            ("Wait for commas.", "completed", "Did: Wait for commas.", True, True),
            ("Wait for ever.", "interrupted", "Did: ", False, False),
        ]
        assert story(ledger) == story(theirs) == story(imported)
        assert [
            (each.added, each.changed) for each in (ledger.import_logs(wire), theirs.import_logs(wire))
        ] == [(0, 0)] * 2


def test_both_sides_and_a_capture_in_one_ledger_record_each_event_once(ledger, plugin, home, wire, caplog):
    async def run(server):
        async with (
            connected(wire, client=plugin, server=server, binding="HTTP+JSON") as pair,
            ledger.task("lead", "Go."),
        ):
            await play(*pair)
            await pair[0].list_tasks(ListTasksRequest())

    with Ledger.open(home) as again:
        asyncio.run(run(LedgerPlugin(again)))
    assert ledger.import_logs(wire).added == 0
    assert len(story(ledger)) == 6
    parents = "SELECT tasks.agent, count(*) FROM spawns JOIN tasks ON task = spawns.parent GROUP BY 1"
    assert rows(ledger, parents) == [("lead", 5)]
    assert [record for record in caplog.records if record.name == "ledger.a2a"] == []


@pytest.mark.parametrize("streaming", [True, False])
def test_a_remote_answer_is_accepted_and_refused_like_a_local_one(ledger, plugin, wire, streaming):
    async def run():
        async with (
            connected(wire, client=plugin, streaming=streaming) as (client, _),
            ledger.task("lead", "Go.") as lead,
        ):
            timely, late, question = [
                plugin.result((await send(client, text))[-1]) for text in ("Ping.", "Commas.", "Ask.")
            ]
            lead.accept(timely)
            with pytest.raises(ResultRefused, match="partial"):
                lead.accept(question)
            lead.revise("Tabs.")
            with pytest.raises(LateResult, match=r"Tabs\."):
                lead.accept(late)
            lead.reconcile(late, "applicable", reason="It holds for tabs too.")
            lead.accept(late)
            return timely, late

    timely, late = asyncio.run(run())
    assert (timely.text, late.text) == ("Pong", "Did: Commas.")
    answers = [ledger.trace(each.task).results[0] for each in (timely, late)]
    assert [(each.late, each.verdict, each.delivered) for each in answers] == [
        (False, None, True),
        (True, "applicable", True),
    ]


def test_the_terms_reach_the_executor_and_its_report_comes_back(ledger, plugin, tmp_path, wire):
    async def run(server):
        async with connected(wire, client=plugin, server=server) as (client, agent):
            async with ledger.task("lead", "Go.", label="spec-4"):
                replies = await send(client, "Confess.", terms={"context": "fresh", "authority": READ_ONLY})
            return agent.terms[0], plugin.result(replies[-1])

    with Ledger.open(tmp_path / "server") as theirs:
        terms, result = asyncio.run(run(LedgerPlugin(theirs)))
        assert rows(theirs, "SELECT label FROM revisions WHERE label IS NOT NULL") == [("spec-4",)]
    assert (terms.revision, terms.context.choice, terms.authority) == ("spec-4", "fresh", READ_ONLY)
    assert result.envelope.revision == "spec-4"
    facts = "SELECT context.choice, declared.effects AS d, effective.effects FROM tasks WHERE parent NOTNULL"
    assert rows(ledger, facts) == [("inherited", list(READ_ONLY.effects), ["read", "write"])]


def test_a_task_cannot_declare_more_than_it_may_hand_on(ledger):
    with ledger.task("lead", "Go.", authority=READ_ONLY):
        with pytest.raises(AuthorityWidened, match="write"):
            request("Edit.", terms={"authority": READ_WRITE})
        assert request("Edit.", terms={"authority": READ_WRITE, "allow_widening": True}).message.extensions


@pytest.mark.parametrize("side", ["client", "server"])
def test_the_reply_to_a_queued_message_belongs_to_the_one_that_ran(ledger, plugin, wire, side):
    class Watcher(plugins.ServerPlugin):
        async def before_handler_run(self, request):
            arrived.put_nowait(request)

    async def run():
        async with connected(wire, streaming=False, watcher=Watcher(), **{side: plugin}) as (client, agent):
            task = (await send(client, "Wait for commas.", configuration=NOW))[0].task
            queued = asyncio.create_task(send(client, "Tabs.", task_id=task.id, context_id=task.context_id))
            [await arrived.get() for _ in range(2)]
            for _ in range(3):  # Round trips, in which the server puts the message in its queue.
                await client.get_task(GetTaskRequest(id=task.id))
            agent.go_on.set()
            await queued

    arrived = asyncio.Queue()
    asyncio.run(run())
    assert story(ledger) == [
        ("Tabs.", "completed", None, None, False),
        ("Wait for commas.", "completed", "Did: Wait for commas.", True, True),
    ]


def test_a_client_that_starts_anew_finds_the_parent_of_a_task_that_it_subscribes_to(ledger, plugin, wire):
    async def run():
        async with connected(wire, client=plugin) as (client, agent):
            async with ledger.task("lead", "Go.") as lead:
                stream = client.send_message(request("Wait."))
                first = await anext(stream)
                await stream.aclose()
            with pytest.raises(NotFound, match="no result"):
                plugin.result(first)
            plugins.set_global(plugins.sequential(anew := LedgerPlugin(ledger)))
            async with await create_client(agent.url) as other:
                async for _ in other.subscribe(SubscribeToTaskRequest(id=first.task.id)):
                    agent.go_on.set()
            lead.accept(anew.result(first))

    asyncio.run(run())
    assert [task.agent for task in ledger.tasks()] == ["lead", "reviewer"]
    assert story(ledger) == [("Wait.", "completed", "Did: Wait.", True, False)]


def test_credentials_never_reach_the_ledger(ledger, plugin, wire):
    push = {
        "url": "http://127.0.0.1/",
        "token": "teacake",
        "authentication": {"scheme": "Basic", "credentials": "biscuit"},
    }

    async def run():
        async with connected(wire, client=plugin, server=plugin) as (client, _):
            call = ClientCallContext(service_parameters={"Authorization": "Basic scone"})
            await send(client, "Go.", call, configuration={"task_push_notification_config": push})

    asyncio.run(run())
    ledger.import_logs(wire)
    stored = json.dumps(
        [ledger.entry(position) for (position,) in rows(ledger, "SELECT position FROM events")]
    )
    assert "teacake" in wire.read_text()
    assert [word for word in ("Did: Go.", "teacake", "biscuit", "scone") if word in stored] == ["Did: Go."]


def test_a_failed_write_is_logged_and_recorded_once_writing_works(ledger, plugin, home, wire, caplog):
    async def run():
        async with connected(wire, client=plugin, streaming=False) as (client, _):
            await send(client, "Before.")
            (home / "settings.toml").write_text("not = [toml")
            assert (await send(client, "Lost."))[0].task.artifacts
            (home / "settings.toml").unlink()
            await send(client, "After.")

    asyncio.run(run())
    assert "could not be recorded" in caplog.text
    assert [row[0] for row in story(ledger)] == ["After.", "Before."]
    dropped = "SELECT sum(count), bool_and(reason LIKE '%settings.toml%') FROM events WHERE count > 0"
    assert rows(ledger, dropped) == [(6, True)]


def test_a_malformed_message_gets_the_servers_own_error_and_is_recorded(ledger, plugin, wire):
    async def run():
        async with connected(wire, client=plugin, server=plugin, streaming=False) as (client, _):
            malformed = request("Go.")
            malformed.message.ClearField("message_id")
            with pytest.raises(A2AError, match="Validation"):
                await anext(client.send_message(malformed))

    asyncio.run(run())
    assert rows(ledger, "SELECT tool, outcome FROM tool_calls") == [("SendMessage", "error")]


def test_no_write_happens_on_the_event_loop(plugin, wire, monkeypatch):
    async def run():
        async with connected(wire, client=plugin, server=plugin) as (client, _):
            await send(client, "Go.")

    def transaction(*arguments, **options):
        threads.add(threading.current_thread())
        return real(*arguments, **options)

    threads, real = set(), Log.transaction
    monkeypatch.setattr(Log, "transaction", transaction)
    asyncio.run(run())
    assert threads
    assert threading.current_thread() not in threads


def test_in_the_background_no_call_waits_for_the_log(ledger, home, wire):
    async def run():
        async with connected(wire, client=LedgerPlugin(queued)) as pair, queued.task("lead", "Go."):
            await play(*pair)

    ledger._log.create()
    with Ledger.open(home, background=True) as queued:
        with locked(home / "lock"):
            asyncio.run(run())
        assert queued.flush(60)
    assert (len(story(ledger)), ledger.import_logs(wire).added) == (6, 0)


def test_a_message_that_a_full_queue_drops_counts_as_instructions(ledger, home, wire):
    async def run():
        async with connected(wire, client=LedgerPlugin(queued)) as (client, _), queued.task("lead", "Go."):
            await send(client, "Tabs.")

    ledger._log.create()
    with Ledger.open(home, background=True, queue_size=2) as queued, locked(home / "lock"):
        asyncio.run(run())
    assert sum(record.entry.get("revisions", 0) for record in records(ledger._log)) == 1


def test_without_the_extra_the_reader_works_and_the_plugin_says_what_is_missing():
    code = (
        "import sys; sys.modules['a2a'] = None; import ledger.sources.a2a; print('read'); import ledger.a2a"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert done.stdout == "read\n"
    assert done.stderr.splitlines()[-1].startswith("ImportError: ledger.a2a needs a2a-sdk")


def test_the_example_finds_its_late_result(ledger, monkeypatch, capsys, request):
    before = plugins.get_global()
    request.addfinalizer(lambda: plugins.set_global(before))
    monkeypatch.setenv("LEDGER_HOME", str(ledger.home))
    runpy.run_path(ROOT / "examples/a2a_agents.py", run_name="__main__")
    assert "under revision 1, with fresh context" in capsys.readouterr().out
    assert rows(ledger, "SELECT text, late, verdict FROM results") == [
        ("Commas are handled.", True, "superseded")
    ]
