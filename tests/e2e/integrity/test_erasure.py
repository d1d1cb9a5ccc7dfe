import sqlite3
import zlib
from contextlib import closing
from datetime import UTC, datetime
from random import Random

import duckdb
import pytest

from ledger import Envelope, InvalidEvent, Ledger, NotFound, StorageError
from ledger.integrity import erasure, holds
from ledger.integrity.selecting import ByAge, ByPerson, ByTask, ByText
from ledger.store import sqlite
from support.events import answered, append, at, delegation, event, told
from support.sessions import claude_session, codex_session, vibe_session

BRIEF, ANSWER = 'Look up "Zürich-4711" for me.', "The file of Zürich-4711 is closed."
MARK = "rich-4711"


def erase(ledger, select, **options):
    given = {"with_copies": False, "reason": "On request.", "person": "officer"} | options
    return erasure.erase(ledger._log, select, **given)


def task(name):
    return lambda log: ByTask(log, [name])


def text(wanted):
    return lambda log: ByText(log, wanted)


def everything_stored(home):
    """The raw bytes of every file, and whatever in them is compressed."""
    raw = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    with closing(sqlite3.connect(home / "ledger.db")) as connection:
        packed = connection.execute(
            "SELECT data FROM payload WHERE compressed UNION ALL SELECT data FROM evidence"
        )
        unpacked = [zlib.decompress(data) for (data,) in packed if data]
    cached = [
        repr(duckdb.connect().sql(f"FROM '{path}'").fetchall()).encode()
        for path in home.glob("cache/*.parquet")
    ]
    return b"\0".join([*raw, *unpacked, *cached])


def test_a_task_goes_with_its_evidence_and_its_structure_and_lateness_stay(ledger, home):
    lead = ledger.task("lead", "Review the parser.")
    child = lead.spawn("finder", BRIEF, context="fresh", purpose=MARK)
    child.spawn("helper", f"Help with {MARK}", context="fresh").evidence(f"Never cited: {MARK}")
    with child.tool("search", {"for": MARK}, effect="read") as call:
        call.output = MARK * 10_000
    lead.revise("Stop that.")
    lead.reconcile(child.finish(Envelope(assessment=ANSWER)), "superseded", reason=f"{MARK} is moot.")
    ledger.tasks()

    receipt = erase(ledger, task(child.id))

    assert (receipt.evidence, receipt.copies, receipt.held) == (2, [], 0)
    traced = ledger.trace(child)
    (answer,), (call,) = traced.results, traced.tool_calls
    assert (answer.late, answer.verdict, answer.text, call.outcome) == (True, "superseded", None, "ok")
    assert [link.instructions_state for link in answer.chain] == ["erased", "readable"]
    assert ledger.entry(receipt.recorded_at[0])["payload"] == {"reason": "On request.", "person": "officer"}
    assert [each.instructions for each in ledger.tasks()] == ["Review the parser.", None, None]
    assert MARK.encode() not in everything_stored(home)


def in_claude_code(folder):
    session = claude_session(folder)
    child = session.spawn(BRIEF, background=False)
    child.answer(ANSWER)
    session.hand_back(child, ANSWER)
    session.answer("Finished.")
    return child.agent


def in_codex(folder):
    thread = codex_session(folder)
    child = thread.spawn_v1(BRIEF)
    child.finish(ANSWER)
    thread.output(thread.call("wait_agent"), '{"completed": "The file of Z\\u00fcrich-4711 is closed."}')
    thread.finish("Finished.")
    return child.id


def in_vibe(folder):
    session = vibe_session(folder)
    child = session.spawn("kid", BRIEF)
    child.answer(ANSWER)
    session.notify(child)
    session.answer("Finished.")
    child.save()
    session.save()
    return child.id


@pytest.mark.parametrize("delegate", [in_claude_code, in_codex, in_vibe])
def test_the_parents_copies_go_too_and_an_import_does_not_bring_them_back(ledger, home, tmp_path, delegate):
    name = delegate(tmp_path)
    ledger.import_logs(tmp_path)
    child = ledger.trace(name)
    receipt = erase(ledger, task(child.task))
    for path in tmp_path.rglob("*"):
        path.touch()
    again = ledger.import_logs(tmp_path)
    assert (again.unchanged, again.added, again.changed, receipt.copies) == (0, 0, 0, [])
    assert receipt.source_files and ledger.trace(child.parent).revisions[0].instructions == "Use EUR."
    assert MARK.encode() not in everything_stored(home)


def test_other_copies_are_listed_and_go_only_when_asked(ledger, home):
    append(ledger, told("top"), *delegation("top", "child"), answered("child", text=ANSWER))
    quote = append(ledger, answered("top", "summary", text=f"It said: {ANSWER}"))[0].position
    listed = erasure.preview(ledger._log, task("child"), with_copies=False)
    assert ([copy.position for copy in listed.copies], listed.done) == ([quote], False)
    assert ledger.trace("child").results[0].text == ANSWER
    erase(ledger, task("child"), with_copies=True)
    assert MARK.encode() not in everything_stored(home)


def test_evidence_that_another_task_keeps_stays_and_is_listed(ledger):
    first, second = ledger.task("first", "Work."), ledger.task("second", "Work.")
    cited = [each.evidence("The same log.") for each in (first, second)]
    assert [copy.task for copy in erase(ledger, task(second.id)).copies] == [first.id]
    assert ledger.evidence(cited[0]) == b"The same log."
    erase(ledger, task(first.id))
    with pytest.raises(NotFound):
        ledger.evidence(cited[0])


def test_erasure_by_age_spares_newer_entries_and_the_account_of_erasures(ledger):
    append(ledger, told("top", "Old.", time=at(1)), told("top", "New.", time=at(30)))
    first = erase(ledger, lambda _: ByAge(datetime(2026, 1, 1, 0, 0, 20, tzinfo=UTC)))
    assert [revision.instructions for revision in ledger.trace("top").revisions] == [None, "New."]
    erase(ledger, lambda _: ByAge(datetime(2999, 1, 1, tzinfo=UTC)))
    assert ledger.entry(first.recorded_at[0])["payload"]["reason"] == "On request."


def test_erasure_by_person_takes_their_tasks_their_verdicts_and_their_name(ledger, home):
    theirs, other = (
        ledger.task("lead", BRIEF, person="user-4711"),
        ledger.task("lead", "Work.", person="user-2"),
    )
    theirs.spawn("child", BRIEF, context="fresh")
    ledger.reconcile(other.finish("Done."), "applicable", reason="Fine.", person="user-4711")
    assert erase(ledger, lambda log: ByPerson(log, "User-4711"), person="user-4711").names == 1
    assert (ledger.trace(other).person, ledger.trace(other).results[0].verdict) == ("user-2", "applicable")
    stored = everything_stored(home)
    assert b"user-4711" not in stored and MARK.encode() not in stored


def test_erasure_by_text_names_what_it_cannot_reach_and_keeps_the_text_out_of_its_reason(ledger):
    append(
        ledger,
        event("task.started", "top", agent=f"find-{MARK}"),
        told("top", BRIEF),
        told("top", "Instructions."),
    )
    with pytest.raises(InvalidEvent, match="repeats what is to be erased"):
        erase(ledger, text(MARK), reason=f"{MARK} asked.")
    with pytest.raises(InvalidEvent, match="is empty"):
        erase(ledger, text(" "))
    receipt = erase(ledger, text(MARK.upper()))
    assert (receipt.erased, [copy.position for copy in receipt.in_structure]) == ([1], [0])
    assert erase(ledger, text("instructions")).erased == [2]


def test_thousands_of_payloads_of_mixed_sizes_leave_no_byte_behind_with_a_reader_open(ledger, home):
    random, erased = Random(1), []
    for batch in range(20):
        events = []
        for number in range(200):
            goes = random.random() < 0.5
            filler = random.randbytes(random.choice([5, 200, 450, 3000, 9000])).hex()
            events.append(told(f"t{number % 7}", f"{filler}{MARK if goes else 'kept'}{filler[:20]}"))
            erased += [batch * 200 + number] * goes
        append(ledger, *events)
    with closing(sqlite3.connect(home / "ledger.db")) as connection:
        rows = connection.execute("SELECT position, salt, data FROM payload").fetchall()
    traces = {piece for at_, salt, data in rows if at_ in set(erased) for piece in (salt[:16], data[-24:-8])}
    with Ledger.open(home) as reader:
        reader.tasks()
        assert erase(ledger, text(MARK)).erased == erased
        assert (
            sum(each.instructions is not None for n in range(7) for each in reader.trace(f"t{n}").revisions)
            > 1500
        )
        raw = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert MARK.encode() not in everything_stored(home)
    assert not any(piece in raw for piece in random.sample(sorted(traces), 300))


def test_a_reader_in_mid_transaction_is_reported_and_the_erasure_can_be_finished(ledger, home, monkeypatch):
    monkeypatch.setattr(sqlite, "_READER_MILLISECONDS", [50])
    append(ledger, told("top", BRIEF))
    with Ledger.open(home) as reader, reader._log.snapshot() as snapshot:
        snapshot.at(0)
        with pytest.raises(StorageError, match="run `ledger erase --finish`"):
            erase(ledger, task("top"))
    assert ledger.trace("top").revisions[0].instructions_state == "erased"
    assert (erasure.finish(ledger._log), erasure.finish(ledger._log)) == (True, False)
    assert MARK.encode() not in everything_stored(home)


def test_a_hold_that_is_placed_while_an_erasure_is_planned_is_honoured(ledger, home):
    append(ledger, told("top", BRIEF))
    plans = []

    def select_and_lose_the_race(log):
        plans.append(log.frontier())
        if len(plans) == 1:
            holds.place(Ledger.open(home)._log, "top", reason="Litigation.", person=None)
        return ByTask(log, ["top"])

    assert (erase(ledger, select_and_lose_the_race).held, len(plans)) == (1, 2)
    assert ledger.trace("top").revisions[0].instructions == BRIEF


@pytest.mark.parametrize("retracted", ["release", "hold"])
@pytest.mark.parametrize("is_raced", [False, True])
def test_a_retraction_restores_a_hold_and_lifts_none(ledger, retracted, is_raced):
    append(ledger, told("top", BRIEF), event("hold.placed", "top", id="hold", reason="Litigation."))
    if retracted == "release":
        append(ledger, event("hold.released", "top", id="release", reason="Settled."))
    retraction = event("event.retracted", "top", id="mistake", event=retracted, reason="Mistaken.", time=None)
    if not is_raced:
        append(ledger, retraction)

    def select(log):
        log.frontier()
        append(Ledger.open(ledger.home), retraction)
        return ByTask(log, ["top"])

    assert erase(ledger, select).erased == []
    assert ledger.trace("top").revisions[0].instructions == BRIEF


def test_the_commands_preview_respect_a_hold_and_give_a_receipt(cli, ledger):
    append(ledger, told("top", BRIEF), *delegation("top", "child"), *delegation("child", "grandchild"))
    assert "This is a preview" in cli("erase", "top", "--reason", "On request.").stdout
    assert (
        'Task child, by counsel: "Litigation."'
        in cli("hold", "child", "--reason", "Litigation.", "--by", "counsel").stdout
    )

    receipt = cli("erase", "top", "--reason", "On request.", "--yes", status=1).stdout
    assert receipt.startswith("Erased 1 payload in 1 task") and "Held, so not erased: 2 payloads" in receipt
    assert "backups, bundles, exports such as reports" in " ".join(receipt.split())
    assert ledger.trace("grandchild").revisions[0].instructions == "Be grandchild."

    assert cli.json("hold", "child", "--release", "--reason", "Settled.") == []
    assert cli.json("erase", "top", "--reason", "On request.", "--yes")["erased"] == [2, 4]
    assert "exactly one of" in cli("erase", "top", "--person", "x", status=2).stderr
    cli("verify")
