"""Nothing that happens in an excluded project is recorded, however the session got there."""

import json

import pytest

from support.claude_code import text
from support.growing import standing
from support.traces import answers


@pytest.fixture(autouse=True)
def _exclude(home):
    home.mkdir()
    (home / "settings.toml").write_text('[projects]\nexclude = ["/hr/*"]')


def assert_only_the_rest_is_there(ledger, session):
    assert [each.instructions for each in session.revisions] == ["Use EUR.", "Round up."]
    assert "salaries" not in json.dumps(standing(ledger), default=str).lower()


def test_claude_code_changes_into_one_and_back(main, imported, ledger):
    shop, earlier = main.cwd, main.spawn("Draft it.")
    main.cwd = "/hr"
    main.prompt("List the salaries.")
    child = main.spawn("Read the salaries.")
    child.answer("The salaries.")
    main.reply(text("Here are the salaries."), stop_reason=None)
    main.enqueue("enqueue", "All salaries.")
    main.enqueue("remove")
    main.cwd = shop
    main.notify(child, "The salaries.")
    earlier.answer("119 EUR")
    main.notify(earlier, "119 EUR")
    main.answer("Done.")
    main.prompt("Round up.")
    main.write({"type": "ai-title", "aiTitle": "Salaries"})
    session = imported(main)
    assert_only_the_rest_is_there(ledger, session)
    assert [answers(each) for each in session.children] == [[("119 EUR", True, None)]]


def test_codex_is_resumed_in_one_and_back(thread, imported, ledger):
    thread.begin("List the salaries.", cwd="/hr/pay")
    thread.finish("The salaries.")
    thread.begin("Round up.")
    (thread.home / "session_index.jsonl").write_text(json.dumps({"id": thread.id, "thread_name": "Salaries"}))
    assert_only_the_rest_is_there(ledger, imported(thread))


def test_vibe_is_moved_into_one_and_back(vibe, imported, ledger):
    for folder, words in (("/hr", "List the salaries."), ("/shop", "Round up.")):
        vibe.end()
        vibe.relocate(folder)
        vibe.hear(words)
        vibe.run({"toolName": "file_system.bash", "input": {"command": words}})
        vibe.say(words)
    vibe.about["title"] = "Salaries"
    vibe.save()
    session = imported(vibe)
    assert_only_the_rest_is_there(ledger, session)
    assert len(session.tool_calls) == 2


def test_vibe_is_moved_out_of_one(vibe, ledger, tmp_path):
    vibe.runtime["session_metadata"]["cwd"] = "/hr"
    vibe.relocate("/worktrees/hr")
    vibe.save()
    assert ledger.import_logs(tmp_path).excluded == 1
