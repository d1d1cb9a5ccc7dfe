"""A watcher reads only what is new, and makes the same of it as a full reading."""

import shutil

import pytest

from ledger.ingest.logs import bookmarks
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.importing import Options, import_logs
from ledger.sources.transcript.reader import TranscriptReader
from support.claude_code import Agent
from support.growing import assert_grows_into_the_same
from support.traces import calls


@pytest.fixture
def watch(ledger, tmp_path):
    options = Options(bookmarks=Bookmarks())
    return lambda: import_logs(ledger._log, [tmp_path], options)


@pytest.fixture(params=["main", "thread"])
def agent(request):
    agent = request.getfixturevalue(request.param)
    agent.tell = agent.prompt if request.param == "main" else agent.hear
    return agent


@pytest.fixture
def readings(monkeypatch):
    """The logs that were read from their beginning."""
    read, logs = TranscriptReader.read, []
    monkeypatch.setattr(TranscriptReader, "read", lambda self, log: logs.append(log) or read(self, log))
    return logs


@pytest.fixture
def saving(monkeypatch):
    """Even the shortest log's bookmark is saved."""
    monkeypatch.setattr(bookmarks, "_EVENTS_WORTH_SAVING", 0)
    monkeypatch.setattr(bookmarks, "_NEW_EVENTS_WORTH_SAVING", 0)


def test_only_the_new_part_is_read(agent, watch, readings):
    first = watch()
    agent.tell("Use CHF.")
    summary = watch()
    assert (summary.added, summary.known, summary.changed, len(readings)) == (1, first.added, 0, 1)


def test_another_import_goes_on_from_a_saved_bookmark_and_still_finds_edits(
    agent, ledger, tmp_path, saving, readings
):
    ledger.import_logs(tmp_path)
    agent.tell("Use CHF.")
    assert (ledger.import_logs(tmp_path).added, len(readings)) == (1, 1)
    agent.path.write_bytes(agent.path.read_bytes().replace(b"Use CHF.", b"Use GBP."))
    assert (ledger.import_logs(tmp_path).changed, len(readings)) == (1, 2)


def test_the_removal_of_what_was_imported_after_a_saved_bookmark_is_found(
    agent, ledger, tmp_path, saving, monkeypatch
):
    ledger.import_logs(tmp_path)
    monkeypatch.setattr(bookmarks, "_NEW_EVENTS_WORTH_SAVING", 200)
    before = agent.path.read_bytes()
    agent.tell("Drop the table.")
    ledger.import_logs(tmp_path)
    agent.path.write_bytes(before)
    agent.tell("Use CHF.")
    summary = ledger.import_logs(tmp_path)
    assert (summary.added, summary.changed) == (1, 1)


def test_a_reading_that_cannot_be_saved_costs_nothing_else(main, ledger, tmp_path, saving):
    main.call("Bash", command="DEEP")
    main.path.write_text(main.path.read_text().replace('"DEEP"', "[" * 700 + "]" * 700))
    assert all(problem.line for problem in ledger.import_logs(tmp_path).problems)
    with ledger._log.snapshot() as log:
        assert log.originals.totals().chunks == 1


def flip_a_bit(bookmark, _):
    bookmark.write_bytes(bookmark.read_bytes()[:-1] + bytes([bookmark.read_bytes()[-1] ^ 1]))


def lose_the_secret(_, user):
    (secret,) = user.rglob("cache-key")
    secret.unlink()


@pytest.mark.parametrize("mishap", [flip_a_bit, lose_the_secret])
def test_a_saved_bookmark_is_of_no_use_if_altered_or_without_the_users_secret(
    main, ledger, tmp_path, private_home, saving, readings, mishap
):
    ledger.import_logs(tmp_path)
    (bookmark,) = ledger.home.glob("cache/bookmark-*")
    mishap(bookmark, private_home)
    main.prompt("Use CHF.")
    assert (ledger.import_logs(tmp_path).added, len(readings)) == (1, 2)


def test_a_known_flaw_is_reported_again_without_a_reading(agent, ledger, tmp_path, saving, readings):
    with agent.path.open("a") as log:
        log.write("{broken\n")
    first, unchanged = ledger.import_logs(tmp_path), ledger.import_logs(tmp_path)
    agent.tell("Use CHF.")
    grown = ledger.import_logs(tmp_path)
    assert first.problems == unchanged.problems == grown.problems != []
    assert (unchanged.unchanged, grown.added, len(readings)) == (1, 1, 1)

    assert not any(b"not JSON" in path.read_bytes() for path in ledger.home.glob("cache/*"))

    shutil.rmtree(ledger.home / "cache")
    assert (ledger.import_logs(tmp_path).problems, len(readings)) == (first.problems, 2)


@pytest.mark.parametrize("edited", [b"Use GBP.", b"Use pounds."], ids=["same length", "longer"])
def test_an_edit_is_found_although_the_file_also_grew(agent, watch, edited):
    watch()
    agent.path.write_bytes(agent.path.read_bytes().replace(b"Use EUR.", edited))
    agent.tell("Use CHF.")
    summary = watch()
    assert (summary.added, summary.changed) == (1, 1)


def test_the_removal_of_a_record_that_a_resumed_reading_added_is_found(agent, watch):
    watch()
    before = agent.path.read_bytes()
    agent.tell("Use CHF.")
    watch()
    agent.path.write_bytes(before)
    assert watch().changed == 1


def test_a_session_that_turns_up_after_a_child_which_replays_it_has_its_records(main, watch, ledger):
    main.result(main.call("Read"))
    for record in main.records():
        Agent(main.folder, main.session, "aside_question-1").write(record | {"isSidechain": True})
    aside = main.path.rename(main.path.with_suffix(".away"))
    watch()
    aside.rename(main.path)
    watch()
    assert calls(ledger.trace(main.id)) == [("Read", "ok")]


@pytest.mark.parametrize(
    ("recording", "way"),
    [
        ("claude-code/b-parallel-readonly/claude", "resumed"),
        ("claude-code/c2-late-result-mid-turn/claude", "idle"),
        ("claude-code/d-fork-and-fresh/claude", "resumed"),
        ("claude-code/old-2.0.50-foreground/claude", "resumed"),
        ("codex/c-late-result/codex", "idle"),
        ("codex/d-fork-and-fresh/codex", "resumed"),
        ("codex/old-0.130.0-v1-tools/codex", "resumed"),
        ("claude-code/c2-late-result-mid-turn/claude", "saved"),
        ("codex/c-late-result/codex", "saved"),
    ],
)
def test_a_recording_grows_into_what_one_import_makes_of_it(shared, tmp_path, recording, way, request):
    if way == "saved":
        request.getfixturevalue("saving")
    assert_grows_into_the_same(shared / "corpus" / recording, tmp_path, way)
