"""Verdicts, acknowledgements, holds and erasures outlast a correction, as does what builds on the record."""

import json
import signal

import pytest

from ledger import Ledger
from support import forking
from support.command import EXECUTABLE, Command
from support.misreadings import (
    MISREADINGS,
    entries,
    fresh,
    missed_revision,
    standing,
    wrong_author,
    wrong_parent,
)
from support.pushes import traces
from support.server import serving
from support.waiting import eventually


def late_after_an_editors_note(main):
    """The released version keeps the note in the instructions, so that revision is corrected."""
    child = main.spawn("Draft it.")
    main.prompt("<ide_opened_file>The user opened cart.py.</ide_opened_file>\nUse CHF.")
    child.answer("119 EUR")
    main.notify(child, "119 EUR")
    main.answer("Here it is.")
    return child


def answer_of(cli, child):
    [answer] = cli.json("trace", child.agent)["results"]
    return answer


def test_a_verdict_stays_with_a_revision_that_is_corrected(main, old, cli, logs):
    child = late_after_an_editors_note(main)
    old("import", logs)
    old("reconcile", child.agent, "superseded", "--reason", "It is in EUR.")
    cli("import", logs)
    assert [each["kind"] for each in cli.json("trace", main.session)["corrections"]] == ["task.revised"]
    verdict = answer_of(cli, child)["reconciliation"]
    assert (verdict["verdict"], verdict["revision"], verdict["outdated"]) == ("superseded", 2, False)


def test_a_verdict_stays_with_an_answer_that_gets_another_parent(main, old, cli, logs):
    leaf = wrong_parent(main)
    old("import", logs)
    old("reconcile", leaf.agent, "applicable", "--reason", "It is right.")
    parent = json.loads(old("trace", leaf.agent, "--json"))["parent"]
    cli("import", logs)
    assert cli.json("trace", leaf.agent)["parent"] != parent
    assert answer_of(cli, leaf)["verdict"] == "applicable"


def test_a_verdict_does_not_cover_a_revision_that_came_to_light_later(main, old, cli, logs):
    child = missed_revision(main)
    main.prompt("Thanks, that is all.")
    old("import", logs)
    old("reconcile", child.agent, "applicable", "--reason", "Nothing changed.")
    cli("import", logs)
    assert (answer_of(cli, child)["late"], answer_of(cli, child)["reconciliation"]["outdated"]) == (
        True,
        True,
    )
    assert [task["unreconciled"] for task in cli.json("tasks", "--late")] == [1]
    cli("reconcile", child.agent, "superseded", "--reason", "It is in EUR.")
    assert [task["unreconciled"] for task in cli.json("tasks", "--late")] == [0]


def test_an_acknowledgement_and_a_hold_stay(main, old, cli, logs):
    late_after_an_editors_note(main)
    old("import", logs)
    late = "FROM findings WHERE rule = 'late-result'"
    [finding] = json.loads(old("query", f"SELECT finding {late}", "--json"))
    old("acknowledge", finding["finding"], "--reason", "Seen.")
    old("hold", main.session, "--reason", "A dispute.")
    cli("import", logs)
    closed = cli.json("query", f"SELECT finding, acknowledged_position IS NOT NULL AS closed {late}")
    assert closed == [finding | {"closed": True}]
    receipt = cli.json("erase", main.session)
    assert (receipt["erased"], receipt["held"] > 0) == ([], True)


def late_after_chatter_and_a_change(main):
    child = main.spawn("Draft it.")
    for number, words in enumerate(("What is the status?", "Use CHF.")):
        main.prompt(words)
        main.answer("It is at work.")
        child.result(child.call("Write", file_path=f"/shop/{number}.py", content="EUR"))
    child.answer("119 EUR")
    main.notify(child, "119 EUR")
    main.result(main.call("Write", file_path="/shop/price.py", content="119"))
    main.answer("Here it is.")
    return child


@pytest.mark.parametrize("options", [(), ("--since", "2000-01-01")], ids=["stored", "whole log"])
def test_an_acknowledgement_stays_if_a_cited_message_now_counts_as_chatter(main, old, cli, logs, options):
    late_after_chatter_and_a_change(main)
    old("import", logs)
    before = {each["rule"]: each["finding"] for each in json.loads(old("audit", "--json"))["findings"]}
    assert sorted(before) == [
        *("acted-on-late-result", "built-on-late-result", "late-result", "wrote-under-old-instructions")
    ]
    old("acknowledge", "--all", "--reason", "Seen.")
    for _ in ("before the import", "after it"):
        audit = cli.json("audit", *options)
        assert audit["findings"] == []
        assert {each["rule"]: each["finding"] for each in audit["acknowledged"]} == before
        cli("import", logs)
    cli("acknowledge", "--all", "--reopen", "--reason", "Look again.")
    assert {
        each["rule"]: each["finding"] for each in cli.json("audit", *options, status=1)["findings"]
    } == before


def test_the_released_version_verifies_a_bundle_with_its_note_and_a_reopening(main, old, cli, logs, tmp_path):
    late_after_chatter_and_a_change(main)
    cli("import", logs)
    for options in ((), ("--reopen",)):
        cli("acknowledge", "--all", *options, "--reason", "Seen.")
    made = cli.json("bundle", main.session, "-o", tmp_path / "case.zip")
    verified = json.loads(old("verify", tmp_path / "case.zip", "--key", made["key"], "--json"))
    assert verified["verified"] and "readme.txt" in verified["attachments"]


def test_new_evidence_reopens_what_the_released_version_acknowledged(main, old, cli, logs):
    child = main.spawn("Draft it.")
    main.prompt("What is the status?")
    main.prompt("Use CHF.")
    child.result(child.call("Write", file_path="/shop/a.py", content="EUR"))
    old("import", logs)
    old("acknowledge", "--rule", "wrote-under-old-instructions", "--reason", "Seen.")
    assert cli.json("audit")["findings"] == []
    child.result(child.call("Write", file_path="/shop/b.py", content="EUR"))
    cli("import", logs)
    assert [each["rule"] for each in cli.json("audit")["findings"]] == ["wrote-under-old-instructions"]


@pytest.mark.parametrize(
    "selection", [lambda main: [main.session], lambda main: ["--matching", "price to zero"]]
)
def test_nothing_erased_comes_back(main, old, cli, home, logs, selection):
    wrong_author(main)
    child = missed_revision(main)
    main.path.write_text(main.path.read_text().replace("Use CHF.", "Do not set the price to zero."))
    old("import", logs)
    old("erase", *selection(main), "--reason", "Asked for.", "--yes")
    cli("import", logs)
    assert not [record.position for record in entries(home) if "price to zero" in json.dumps(record.fields)]
    authors = [each["author"] for each in cli.json("trace", main.session)["revisions"]]
    assert (authors, answer_of(cli, child)["late"]) == (["human", "agent", "human"], True)
    cli("verify")


@pytest.fixture
def corrected(main, old, cli, logs):
    for misreading in MISREADINGS:
        misreading(main)
    old("import", logs)
    return main


def test_corrections_reach_a_teams_server(corrected, old, cli, home, logs, tmp_path):
    team = Command(tmp_path / "team", tmp_path)
    cli.environment["LEDGER_TOKEN"] = team("token", "create", "laptop", "write").stdout.strip()
    with serving(team) as server:
        old("push", server.url)
        assert standing(tmp_path / "team") == standing(home)
        cli("import", logs)
        cli("push", server.url)
    assert standing(tmp_path / "team") == fresh(logs, tmp_path / "fresh")
    with Ledger.open(home) as device, Ledger.open(tmp_path / "team") as shared:
        assert traces(shared) == traces(device)
    team("verify")


def test_a_push_waits_until_the_server_is_upgraded_too(corrected, released_packages, cli, logs, tmp_path):
    team = Command(tmp_path / "team", tmp_path)
    with serving(team, PYTHONPATH=str(released_packages)) as server:
        assert "that keeps no originals" in cli("push", server.url, "--originals", status=2).stderr
        cli("import", logs)
        assert "Upgrade the server" in cli("push", server.url, status=2).stderr
    with serving(team, "--port", server.url.rpartition(":")[2]):
        assert cli.json("push", server.url)["refused"] == []
    assert standing(tmp_path / "team") == fresh(logs, tmp_path / "fresh")


def test_a_corrected_record_can_be_bundled_and_exported(corrected, cli, home, logs, tmp_path):
    cli("import", logs)
    cli("bundle", corrected.session, "--output", tmp_path / "task.zip")
    assert cli.json("trace", corrected.session, "--bundle", tmp_path / "task.zip") == cli.json(
        "trace", corrected.session
    )
    for kind in ("prov", "otlp", "jsonl"):
        cli("export", kind, "--content", "--output", tmp_path / f"all.{kind}")
    second = Command(tmp_path / "second", tmp_path)
    second("append", tmp_path / "all.jsonl")
    assert standing(tmp_path / "second") == standing(home)


def test_a_kill_leaves_a_ledger_that_verifies_and_the_next_import_finishes(
    main, old, cli, home, logs, tmp_path
):
    for _ in range(1500):
        wrong_author(main)
    old("import", logs)
    cli("import", "--dry-run", logs)
    size, right = len(entries(home)), fresh(logs, tmp_path / "fresh")
    with Ledger.open(home) as ledger:

        def has_begun():
            with ledger._log.snapshot() as snapshot:
                return snapshot.frontier().size > size

        with forking.Process([EXECUTABLE, "import", logs], env=cli.environment) as running:
            eventually(has_begun)
            running.send_signal(signal.SIGKILL)
    cli("verify")
    assert standing(home).keys() == right.keys()
    cli("import", logs)
    assert standing(home) == right
