"""Every kind of erasure reaches the originals, and nothing erased comes back through one."""

import shutil

import pytest

from ledger.ingest.originals.restoring import kept_traces
from ledger.integrity import erasure
from ledger.integrity.selecting import ByTask
from ledger.sources.claude_code.layout import task_of
from support.claude_code import Agent
from support.originals import chunks, everything, kept_text, position_of, restored
from support.spans import agent, send, span, tool

FOR_GOOD = ("--reason", "On request.", "--by", "clerk", "--yes")


@pytest.fixture
def bystander(logs):
    other = Agent(logs / "-other")
    other.prompt("Something else entirely.")
    other.answer("Done with that.")
    return other


def reviewer_of(session):
    return task_of(session.session, session.reviewer.agent)


@pytest.mark.both_databases
@pytest.mark.parametrize("way", ["child", "top", "text", "age"])
def test_erased_text_is_nowhere_and_does_not_come_back(ledger, cli, session, logs, tmp_path, way):
    ledger.import_logs(logs)
    ledger.tasks()
    assert b"zebra" in kept_text(ledger)
    selection = {
        "child": [reviewer_of(session)],
        "top": [task_of(session.session)],
        "text": ["--matching", "ZEBRA"],
        "age": ["--before", "2026-06-01"],
    }[way]
    assert cli.json("erase", *selection)["originals"] == len(chunks(ledger)) == 3
    assert cli.json("erase", *selection, *FOR_GOOD)["originals"] == 3
    assert b"zebra" not in everything(ledger)

    session.write({"type": "last-prompt", "lastPrompt": "Check the zebra commas."})
    session.fork().prompt("Go on from there.")
    ledger.import_logs(logs, shutil.copytree(logs.parent, tmp_path / "copy"))
    assert b"zebra" not in everything(ledger)
    assert cli.json("show", position_of(ledger, "task.revised"), "--original", status=1)["state"] == "erased"
    assert [task.agent for task in ledger.tasks()].count(None) == 0
    cli("verify")


def test_a_fork_loses_its_originals_and_another_session_does_not(
    ledger, cli, session, bystander, logs, tmp_path
):
    fork = session.fork()
    fork.prompt("Go on from there.")
    fork.answer("Went on.")
    ledger.import_logs(logs)
    cli("erase", reviewer_of(session), *FOR_GOOD)
    assert b"zebra" not in everything(ledger)
    assert restored(ledger, tmp_path / "back") == ({bystander.path: bystander.path.read_bytes()}, True)


@pytest.mark.parametrize("text", ["only the log knows", 'MÜLLER\'s "plan"', "Ærø\nisland"])
def test_text_that_only_an_original_holds_is_found(ledger, cli, session, logs, tmp_path, text):
    with session.path.open("a") as file:
        file.write('{"type": "x", "arguments": "{\\"a\\": \\"\\\\u00C6r\\\\u00F8\\\\nisland\\"}"}\n')
    ledger.import_logs(logs)
    assert "Would erase 1 chunk" in cli("erase", "--matching", text).stdout
    assert cli.json("erase", "--matching", text, *FOR_GOOD)["erased"] == []
    session.prompt("And the tabs?")
    ledger.import_logs(logs)
    assert b"Only the log knows" not in everything(ledger)
    assert restored(ledger, tmp_path / "back")[1] is False
    assert cli.json("erase", "--matching", "on request", "--reason", "Tidy.", "--yes")["tasks"] == []
    assert b"On request" not in everything(ledger)
    cli("verify")


def test_a_person_takes_the_originals_of_their_sessions(ledger, cli, session, logs, private_home):
    shutil.copytree(logs, private_home / ".claude/projects")
    cli("import", USER="first-user", LOGNAME="first-user")
    assert cli.json("erase", "--person", "first-user", *FOR_GOOD)["originals"] == 3
    assert b"Only the log knows" not in everything(ledger)


def test_an_erasure_from_before_the_originals_keeps_them_out(ledger, cli, session, bystander, logs, settings):
    settings("[originals]\nkeep = false")
    ledger.import_logs(logs)
    cli("erase", reviewer_of(session), *FOR_GOOD)
    settings("")
    ledger.import_logs(logs)
    assert b"zebra" not in everything(ledger) and kept_text(ledger) == bystander.path.read_bytes()


def test_erasing_a_verdict_leaves_the_originals(ledger, cli, session, logs):
    ledger.import_logs(logs)
    cli("reconcile", reviewer_of(session), "applicable", "--reason", "A rude remark.")
    assert cli.json("erase", "--matching", "rude remark", *FOR_GOOD)["originals"] == 0
    session.prompt("And the tabs?")
    ledger.import_logs(logs)
    assert b"And the tabs?" in kept_text(ledger)


def test_a_copy_that_only_another_sessions_original_holds_is_listed(ledger, cli, session, bystander, logs):
    bystander.write({"type": "note", "text": "It said: The giraffe commas are fine."})
    ledger.import_logs(logs)
    (copy,) = cli.json("erase", reviewer_of(session))["copies"]
    assert (copy["kind"], copy["task"]) == ("original.kept", task_of(bystander.session))
    cli("erase", reviewer_of(session), "--copies", *FOR_GOOD)
    assert b"giraffe" not in everything(ledger)


def test_a_hold_protects_originals_until_it_is_released(ledger, cli, session, logs):
    ledger.import_logs(logs)
    cli("hold", reviewer_of(session), "--reason", "A case.")
    assert cli.json("erase", task_of(session.session), *FOR_GOOD, status=1)["originals"] == 1
    assert kept_text(ledger) == session.reviewer.path.read_bytes() + session.reviewer.meta.read_bytes()
    cli("hold", reviewer_of(session), "--release", "--reason", "Closed.")
    cli("erase", task_of(session.session), *FOR_GOOD)
    assert chunks(ledger) == []


def test_what_is_kept_while_an_erasure_is_planned_goes_too(ledger, cli, session, logs, monkeypatch):
    ledger.import_logs(logs)
    apply = erasure._apply

    def import_first(*arguments):
        session.write({"type": "last-prompt", "lastPrompt": "Check the zebra commas."})
        session.spawn("Another job.").write({"type": "note", "text": "Check the zebra commas."})
        ledger.import_logs(logs)
        return apply(*arguments)

    monkeypatch.setattr(erasure, "_apply", import_first)
    selected = [reviewer_of(session)]
    erasure.erase(
        ledger._log, lambda log: ByTask(log, selected), with_copies=False, reason="Asked.", person=None
    )
    assert b"zebra" not in everything(ledger)
    cli("verify")


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "selection", [["--matching", "heron-user"], ["--person", "heron-user"], ["--before", "2030-01-01"]]
)
def test_spans_of_no_task_are_erased_and_stay_so(ledger, cli, selection):
    silent = span(1, None, 0, 1, {"url.path": "/users/heron-user"})
    send(ledger, silent)
    assert cli.json("erase", *selection, *FOR_GOOD)["originals"] == 1
    send(ledger, silent)
    assert b"heron-user" not in everything(ledger)
    cli("verify")


def test_a_task_takes_the_spans_that_came_before_it_was_known(ledger, cli):
    spans = [
        span(3, 2, 1, 2, {"note": "heron"}),
        tool(2, 1, 1, 2, "read", "heron"),
        agent(1, None, 0, 9, "lead"),
    ]
    for each in spans:
        send(ledger, each)
    assert cli.json("erase", ledger.tasks()[0].task, *FOR_GOOD)["originals"] == 3
    send(ledger, *spans, span(4, 1, 1, 2, {"note": "heron"}))
    assert b"heron" not in everything(ledger) and list(kept_traces(ledger._log)) == []


def test_a_waiting_span_that_was_erased_before_the_originals_stays_erased(ledger, cli, settings):
    waiting = tool(2, 1, 1, 2, "read", "heron")
    settings("[originals]\nkeep = false")
    send(ledger, waiting)
    cli("erase", "--matching", "heron", *FOR_GOOD)
    settings("")
    send(ledger, waiting)
    send(ledger, agent(1, None, 0, 9, "lead"), waiting)
    assert b"heron" not in everything(ledger)
