"""A runtime's own system prompt is recorded once, and stands in for a definition."""

import pytest

from ledger.analytics.search import search
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from support.claude_code import Agent
from support.codex import Rollout


def snapshot(agent, *parts):
    agent.record("attachment", attachment={"type": "prompt_snapshot", "systemPrompt": parts})


def places(ledger, text):
    return [(hit.found_in, hit.snippet) for hit in search(ledger._log, Engine(), Scope(), text).hits]


def test_claude_codes_first_prompt_is_the_definition(ledger, tmp_path):
    main = Agent(tmp_path / ".claude" / "projects" / "shop")
    for day in ("Monday", "Tuesday"):
        main.prompt("Go on.")
        snapshot(main, "You are an agent.", f"It is {day}.")
        main.answer("Done.")
        ledger.import_logs(tmp_path / ".claude")
    assert ledger.trace(main.session).definition.instructions == "You are an agent.\n\nIt is Monday."
    assert places(ledger, "you are an") == [("definition", "You are an agent.\n\nIt is Monday.")]


def test_an_agents_own_file_is_not_displaced(ledger, tmp_path):
    (agents := tmp_path / ".claude" / "agents").mkdir(parents=True)
    (agents / "checker.md").write_text("---\nname: checker\ndescription: Checks.\n---\nCheck it.")
    main = Agent(tmp_path / ".claude" / "projects" / "shop")
    main.prompt("Go on.")
    child = main.spawn("Look.", "checker")
    snapshot(child, "Check it.", "Use absolute paths.")
    child.answer("Fine.")
    ledger.import_logs(tmp_path / ".claude")
    traced = ledger.trace(child.agent)
    assert (traced.definition.instructions, traced.definition_after_the_fact) == ("Check it.", True)
    assert places(ledger, "absolute") == [("definition", "Check it.\n\nUse absolute paths.")]


@pytest.mark.parametrize(
    ("given", "found"), [({"text": "You are Codex."}, [("definition", "You are Codex.")]), (None, [])]
)
def test_codexs_base_instructions_are_found(ledger, tmp_path, given, found):
    thread = Rollout(tmp_path / ".codex", base_instructions=given)
    for _ in range(2):
        thread.begin("Go on.")
        thread.finish("Done.")
    ledger.import_logs(tmp_path / ".codex")
    assert places(ledger, "You are Codex") == found
