"""A watcher reads only what is new, and makes the same of it as a full reading."""

import pytest

from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.importing import Options, import_logs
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


def test_only_the_new_part_is_read(agent, watch):
    watch()
    agent.tell("Use CHF.")
    summary = watch()
    assert (summary.added, summary.known, summary.changed) == (1, 0, 0)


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
    ],
)
def test_a_recording_grows_into_what_one_import_makes_of_it(shared, tmp_path, recording, way):
    assert_grows_into_the_same(shared / "corpus" / recording, tmp_path, way)
