import asyncio
import logging
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import reduce, wraps

import pytest

from ledger import READ_ONLY, READ_WRITE, Envelope, LateResult, Ledger, ResultRefused, StorageError, tool
from ledger.files import locked
from ledger.integrity.verification import verify
from ledger.sdk.backend import LocalBackend
from ledger.sdk.background import bounded_queue, recorders, worker
from ledger.store import Log, Unreachable
from support.logs import records
from support.manual import ROOT
from support.postgres import execute
from support.waiting import eventually

EXAMPLE = ROOT / "examples/asyncio_service.py"


@pytest.fixture
def queued(home):
    with Ledger.open(home, background=True, queue_size=20) as opened:
        yield opened


def stalled(ledger):
    """Another writer holds the log."""
    assert ledger.flush(60)
    return locked(ledger.home / "lock")


@contextmanager
def frozen(url):
    """The database neither answers the recorder nor hangs up."""
    ours = "application_name = 'ledger' AND datname = current_database()"
    ((backend,),) = execute(url, f"SELECT pid FROM pg_stat_activity WHERE {ours}")
    os.kill(backend, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(backend, signal.SIGCONT)


def tally(home, url=None):
    """The events that are stored, and those that are counted as dropped."""
    with closing(Log(home, url)) as log:
        entries = [record.entry for record in records(log)]
    counts = [entry["count"] for entry in entries if entry["kind"] == "events.dropped"]
    return len(entries) - len(counts), sum(counts)


def story(ledger):
    with ledger.task("lead", "Commas.", authority=READ_WRITE) as lead:
        child = lead.spawn("child", "Check.", context="fresh", authority=READ_ONLY)
        lead.revise("Tabs.")
        child.revise("And quotes.")
        with child, child.tool("read", {"path": "a"}) as call:
            call.output = f"AKIA{'Q7' * 8} " + "long " * 20_000
        with ledger.resume(child.handover()) as worker:
            worker.revise("And spaces.")
            cited = worker.evidence(f"AKIA{'Q7' * 8}", locator="line 1")
            result = worker.finish(Envelope(assessment="Fine.", evidence=[cited]), revision=1)
        lead.receive(result)
        lead.reconcile(result, "applicable", reason="It holds.")
        lead.accept(result)
        assert (lead.revision, child.revision, child.parent_revision) == (2, 2, 2)
    assert ledger.evidence(cited)
    entries = [ledger.entry(position)["entry"] for position in range(tally(ledger.home)[0])]
    return [(entry["kind"], entry["number"], sorted(entry)) for entry in entries]


def test_it_records_what_the_durable_recorder_does(ledger, tmp_path):
    with Ledger.open(tmp_path, background=True) as queued:
        assert story(queued) == story(ledger)


def test_while_the_log_is_held_calls_return_and_detail_is_dropped_first(queued, home):
    lead = queued.task("lead", "Work.")
    with stalled(queued):
        for _ in range(50):
            with lead.tool("tick"):
                pass
        lead.revise("Work faster.")
        assert (lead.revision, queued.flush(0.05)) == (2, False)
    assert queued.flush(60)
    assert tally(home) == (2 + 16 + 1, 100 - 16)
    assert "Events dropped on their way here: 84." in queued.trace(lead).warnings


def test_the_queue_is_bounded_in_bytes_too(queued, home, monkeypatch):
    monkeypatch.setattr(bounded_queue, "_MAX_BYTES", 100_000)
    lead = queued.task("lead", "Work.")
    with stalled(queued):
        for _ in range(3):
            lead.revise("x" * 40_000)
    assert (queued.flush(60), tally(home)) == (True, (4, 1))


def test_a_dropped_revision_does_not_let_a_late_result_pass(queued):
    lead = queued.task("lead", "Commas.")
    result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
    with stalled(queued):
        for _ in range(10):
            queued.task("other", "Fill the queue.")
        lead.revise("Tabs.")
    with pytest.raises(ResultRefused, match="were dropped, so it may be late"):
        lead.accept(result)
    assert queued.trace(result.task).results[0].late is None
    lead.reconcile(result, "applicable", reason="Read again.")
    lead.accept(result)


def test_a_verdict_does_not_cover_a_revision_that_was_dropped_after_it(queued):
    lead = queued.task("lead", "Commas.")
    result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
    with stalled(queued):
        lead.receive(result)
        lead.end("bored")  # This begins a count, ahead of the verdict.
        lead.reconcile(result, "applicable", reason="It holds.")
        for _ in range(18):
            lead.end("completed")
        lead.revise("Tabs.")
    with pytest.raises(ResultRefused, match="were dropped"):
        lead.accept(result)


def test_accept_knows_of_a_revision_that_an_earlier_recorder_gave_up(queued, home, monkeypatch):
    monkeypatch.setattr(worker, "CLOSING_SECONDS", 0)
    lead = queued.task("lead", "Commas.")
    result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
    queued.flush(60)
    with Ledger.open(home, url="mysql://", background=True) as astray:
        astray.resume(lead.handover()).revise("Tabs.")
    with pytest.raises(ResultRefused, match="were dropped"):
        lead.accept(result)


def test_a_commit_whose_answer_was_lost_is_not_made_twice(queued, home, monkeypatch):
    append, answered = LocalBackend.append, iter([False, True] * 10)

    def unanswered_at_first(*arguments):
        append(*arguments)
        if not next(answered):
            raise Unreachable("the connection was lost")

    monkeypatch.setattr(LocalBackend, "append", unanswered_at_first)
    lead = queued.task("lead", "Commas.")
    result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
    lead.reconcile(result, "applicable", reason="It holds.")
    lead.end("bored")
    assert (queued.flush(60), tally(home)) == (True, (2 + 3 + 2 + 2, 1))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_frozen_database_holds_up_neither_resume_nor_a_fork_nor_close(postgres, home, monkeypatch):
    monkeypatch.setattr(recorders, "_OPTIONAL_READ_TIMEOUT", 0.05)
    url = postgres.new_database()
    ledger = Ledger.open(home, url=url, background=True)
    lead = ledger.task("lead", "Work.")
    ledger.flush(60)
    with frozen(url):
        assert ledger.resume(lead.handover()).instructions is None
        child = multiprocessing.get_context("fork").Process(target=lambda: lead.revise("From the child."))
        child.start()
        child.join(60)
        ledger.close()
    assert (child.exitcode, tally(home, url)) == (0, (3, 0))
    eventually(ledger._recorder.close)
    ledger.close()


def test_threads_may_share_a_handle(home):
    def work(number):
        lead.revise(f"Version {number}.")
        lead.refresh()
        return lead.revision

    with Ledger.open(home, background=True) as ledger, ThreadPoolExecutor(4) as threads:
        lead = ledger.task("lead", "Work.")
        list(threads.map(work, range(60)))
        lead.refresh()
        assert (lead.revision, tally(home)) == (61, (62, 0))


def test_accept_can_be_awaited_and_sees_what_is_still_queued(queued):
    async def work():
        async with queued.task("lead", "Commas.") as lead:
            result = lead.spawn("child", "Check.", context="fresh").finish("Fine.")
            with stalled(queued):
                lead.revise("Tabs.")
                accepting = asyncio.create_task(lead.accept_async(result))
                await asyncio.sleep(0.05)
                assert not accepting.done()
            await accepting

    with pytest.raises(LateResult):
        asyncio.run(work())


def test_accept_raises_if_it_cannot_check(queued, monkeypatch):
    monkeypatch.setattr(recorders, "_FLUSH_TIMEOUT", 0.05)
    lead = queued.task("lead", "Commas.")
    with stalled(queued), pytest.raises(StorageError, match="earlier events are not stored"):
        lead.accept(lead.spawn("child", "Check.", context="fresh").finish("Fine."))


def test_bad_arguments_are_counted_and_never_raised(queued, home, caplog):
    lead = queued.task("lead", "Work.", authority=READ_ONLY)
    mistakes = {
        lambda: queued.task(7, "Work."): 2,
        lambda: lead.spawn("child", "Check.", context="stale"): 3,
        lambda: lead.finish(None): 2,
        lambda: lead.end("bored"): 1,
        lambda: lead.usage(input_tokens=-1, output_tokens=0): 1,
        lambda: lead.evidence({}): 1,
        lambda: lead.receive("no such result"): 1,
        lambda: lead.receive(10**5000): 1,
        lambda: lead.reconcile(None, "fine", reason=""): 1,
        lambda: lead.tool("count", 10**5000).__enter__(): 1,
        tool()(lambda: "outside any task"): 2,
    }
    for mistake in mistakes:
        mistake()
        lead.usage(input_tokens=1, output_tokens=1)
        queued.flush(60)
    assert (queued.flush(60), tally(home)) == (True, (2 + len(mistakes), sum(mistakes.values())))
    assert "dropping events" in caplog.text


def test_the_applications_own_error_passes_through(queued):
    with pytest.raises(KeyError), queued.task("lead", "Work.") as lead, lead.tool("look"):
        raise KeyError("gone")
    traced = queued.trace(lead)
    assert (traced.status, traced.tool_calls[0].outcome) == ("failed", "error")


class Unprintable(Exception):
    def __str__(self):
        raise ZeroDivisionError

    def __bool__(self):
        return False


def test_an_error_that_cannot_be_printed_still_fails_its_call_and_its_task(queued):
    with pytest.raises(Unprintable), queued.task("lead", "Work.") as lead, lead.tool("look"):
        raise Unprintable
    traced = queued.trace(lead)
    assert (traced.status, traced.tool_calls[0].outcome) == ("failed", "error")


@pytest.mark.parametrize(
    "output",
    [{Unprintable(): 1}, [0] * 200_000, reduce(lambda half, _: [half, half], range(60), [])],
    ids=["unprintable", "long", "endless"],
)
def test_an_output_that_cannot_be_copied_leaves_the_call_its_end(queued, home, output):
    with queued.task("lead", "Work.").tool("look") as call:
        call.output = output
    assert (queued.flush(60), tally(home)) == (True, (4, 0))
    assert "The output was not recorded" in str(queued.entry(3))


def test_a_decorated_tool_runs_whatever_its_signature_says(queued):
    def look(session, path):
        return session + path

    lead, in_session = queued.task("lead", "Work."), wraps(look)(lambda path: look("s:", path))
    assert (lead.tool(in_session)("a"), lead.tool(max)(1, 2)) == ("s:a", 2)
    assert [call.arguments["args"] for call in queued.trace(lead).tool_calls] == [["a"], [1, 2]]


def test_a_widening_spawn_is_recorded_for_the_audit(queued, cli):
    lead = queued.task("lead", "Read.", authority=READ_ONLY)
    lead.spawn("child", "Write.", context="fresh", authority=READ_WRITE)
    queued.flush(60)
    assert "authority-widened" in {finding["rule"] for finding in cli.json("audit", status=1)["findings"]}


def test_what_is_given_up_at_the_end_is_counted_by_the_next_recorder(home, monkeypatch, caplog):
    monkeypatch.setattr(worker, "CLOSING_SECONDS", 0.05)
    with Ledger.open(home, url="mysql://", background=True) as astray:
        astray.task("lead", "A private matter.")
    assert (logging.ERROR, "gave up on 2") in [(r.levelno, r.message[:12]) for r in caplog.records]
    (note,) = (home / "dropped").iterdir()
    assert "private" not in note.read_text()
    with Ledger.open(home, background=True) as later:
        later.task("lead", "Work.")
        later.flush(60)
    assert (tally(home), note.exists()) == ((2, 2), False)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_stores_its_own_events_as_it_ends(queued, home):
    lead = queued.task("lead", "Work.")
    child = multiprocessing.get_context("fork").Process(target=lambda: lead.revise("From the child."))
    child.start()
    child.join(60)
    assert (child.exitcode, queued.flush(60), tally(home)) == (0, True, (3, 0))


def test_the_queue_is_stored_when_the_program_ends(cli, home):
    program = "from ledger import Ledger; Ledger.open(background=True).task('lead', 'Work.')"
    subprocess.run([sys.executable, "-c", program], env=cli.environment, check=True)
    assert tally(home) == (2, 0)


def test_what_the_last_exit_handler_records_is_stored(cli, home):
    program = (
        "import atexit; atexit.register(lambda: lead.end('interrupted'));"
        "from ledger import Ledger; lead = Ledger.open(background=True).task('lead', 'Work.')"
    )
    subprocess.run([sys.executable, "-c", program], env=cli.environment, check=True)
    assert tally(home) == (3, 0)


@pytest.mark.parametrize("by_variable", [True, False])
def test_switched_off_it_touches_nothing(home, monkeypatch, by_variable):
    monkeypatch.setenv("LEDGER_DISABLED", "1" if by_variable else "0")
    with Ledger.open(home, url="nonsense", enabled=by_variable) as ledger, ledger.task("lead", "Go.") as lead:
        child = ledger.resume(lead.spawn("child", "Check.", context="fresh").handover())
        lead.revise("Stop.")
        lead.accept(child.finish(Envelope(assessment="Fine.", evidence=[child.evidence("Text.")])))
        assert (lead.refresh(), lead.revision, ledger.flush()) == ("Stop.", 2, True)
    assert not home.exists()


def test_the_example_serves_on_while_its_database_is_stopped_and_started(postgres, cli, home):
    url = postgres.new_database()
    command, environment = [sys.executable, EXAMPLE, "3", "300"], cli.environment | {"LEDGER_URL": url}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as service:
        eventually(lambda: tally(home, url)[0])
        postgres.stop(crash=True)
        try:
            assert service.stdout.readline() == "Served 300 requests, with 3000 events.\n"
        finally:
            postgres.start()
        assert "Each event is stored or counted" in service.stdout.read()
    stored, dropped = tally(home, url)
    assert (stored + dropped, dropped > 0, service.returncode) == (3000, True, 0)
    assert verify(home, url=url).first_damage is None
