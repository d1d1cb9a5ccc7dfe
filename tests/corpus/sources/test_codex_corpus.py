"""Real recordings of Codex, imported and traced, against what the scripted model and user really did."""

import json
from dataclasses import asdict

import pytest

from ledger import Ledger
from support.codex import assert_only_grows, grow

SCENARIOS = (
    *("a-foreground", "b-parallel-readonly", "c-late-result", "c2-late-result-mid-turn"),
    *("c3-late-result-unseen", "d-fork-and-fresh", "e-hook-decisions", "f-v1-tools", "old-0.130.0-v1-tools"),
)


@pytest.fixture(scope="module", params=SCENARIOS)
def scenario(request, shared):
    return shared / "corpus" / "codex" / request.param


@pytest.fixture(scope="module")
def truth(scenario):
    return json.loads((scenario / "truth.json").read_text())


@pytest.fixture(scope="module")
def spawns(truth):
    return [spawn for spawn in truth["spawns"] if spawn["started"]]


@pytest.fixture(scope="module")
def agents(scenario, truth, spawns, tmp_path_factory):
    """Each agent's trace, by the script's label for it."""
    [session] = truth["session_ids"]
    labels = {session: "main"} | {spawn["agent_id"]: spawn["agent"] for spawn in spawns}
    with Ledger.open(tmp_path_factory.mktemp("ledger") / "home") as ledger:
        summary = ledger.import_logs(scenario)
        assert (summary.problems, summary.caveats, summary.unrecognised) == ([], [], {})
        return {labels[task.source_id]: task for _, task in ledger.trace(session).walk()}


def number(user_message):
    return int(user_message.removeprefix("U"))


def test_each_user_message_is_a_revision(agents, truth):
    said = [(number(message["id"]), message["text"], "human") for message in truth["user_messages"]]
    assert [(each.number, each.instructions, each.author) for each in agents["main"].revisions] == said


def test_each_spawn_has_its_brief_parent_revision_and_context(agents, spawns):
    assert len(agents) == len(spawns) + 1
    for spawn in spawns:
        child = agents[spawn["agent"]]
        [brief] = child.revisions
        assert (child.parent, child.role) == (agents[spawn["parent"]].task, spawn.get("agent_type"))
        assert (child.context.choice, child.context.basis) == (spawn["context"], "observed")
        assert (brief.instructions_state, brief.instructions) == (
            ("opaque", None) if "instructions_as_sent" in spawn else ("readable", spawn["instructions"])
        )
        assert brief.parent_revision == child.spawn.parent_revision == number(spawn["user_message_at_spawn"])


def test_each_child_could_write_whatever_its_role_said(agents, spawns):
    for spawn in spawns:
        authority = agents[spawn["agent"]].authority
        assert spawn["effective_sandbox"] in ("workspace-write", None)
        assert "write" in authority.effective.effects
        assert authority.declared.write_paths == (() if spawn.get("agent_type") == "reader" else None)


def test_each_tool_call_is_there_once_and_has_ended(agents, truth):
    for label, made in truth["tool_calls"].items():
        calls = agents[label].tool_calls
        outer = [call for call in calls if not call.within]
        assert [(call.tool, call.arguments) for call in outer] == [(it["name"], it["input"]) for it in made]
        assert all(call.outcome for call in calls)
        for call, real in zip(outer, made, strict=True):
            blocked = "blocked by PreToolUse hook" in str(real["output"])
            assert (call.outcome == "denied", call.decided_by == "hook") == (blocked, blocked)
            inner = [] if blocked else [it["name"] for it in real.get("inner", ())]
            assert [each.tool for each in calls if each.within == call.id] == inner


def test_an_answer_is_late_exactly_if_the_user_spoke_before_its_delivery(agents, truth, spawns):
    for spawn in spawns:
        [real] = (result for result in truth["results"] if result["agent"] == spawn["agent"])
        [answer] = agents[spawn["agent"]].results
        asked = number(spawn["user_message_at_spawn"])
        in_force = number(real["user_message_at_return"] or truth["user_messages"][-1]["id"])
        assert (answer.text, answer.delivered) == (real["text"], real["delivered"])
        assert (answer.chain[-1].revision, answer.chain[-1].in_force) == (asked, in_force)
        assert (answer.late, answer.late_basis) == (in_force > asked, "observed")


def test_reading_every_prefix_only_ever_adds_events(scenario, tmp_path):
    assert_only_grows(scenario, tmp_path, "clock")


def without_positions(value):
    if isinstance(value, dict):
        return {key: without_positions(each) for key, each in value.items() if not key.endswith("position")}
    return [without_positions(each) for each in value] if isinstance(value, list | tuple) else value


@pytest.mark.parametrize(
    ("name", "order"),
    [("c-late-result", "clock"), ("e-hook-decisions", "parents"), ("old-0.130.0-v1-tools", "children")],
)
def test_importing_line_by_line_ends_in_the_same_trace(name, order, shared, ledger, tmp_path):
    recording, copy = shared / "corpus" / "codex" / name, tmp_path / "copy"
    [session] = json.loads((recording / "truth.json").read_text())["session_ids"]
    assert sum(ledger.import_logs(copy).changed for _ in grow(recording, copy, order)) == 0
    with Ledger.open(tmp_path / "once") as once:
        once.import_logs(recording)
        gradual, whole = (without_positions(asdict(each.trace(session))) for each in (ledger, once))
    assert gradual == whole
