"""Real recordings of Vibe 3.0.3, imported and traced, against what the scripted model and user really did."""

import json
from collections import Counter

import pytest

SCENARIOS = ("a-explore", "b-parallel", "c-late-result", "d-error-interrupt")
FILE_AND_SHELL_TOOLS = {"read_file", "write_file", "edit", "bash"}


@pytest.fixture(params=SCENARIOS)
def scenario(request, shared):
    return shared / "corpus" / "vibe" / request.param


@pytest.fixture
def truth(scenario):
    return json.loads((scenario / "truth.json").read_text())


@pytest.fixture
def agents(scenario, ledger):
    """Each agent's trace, by its name."""
    ledger.import_logs(scenario)
    [session] = (path.parent.name for path in scenario.glob("unified/*/meta.json"))
    return {task.agent: task for _, task in ledger.trace(session).walk()}


def number(user_message):
    return int(user_message.removeprefix("u"))


def test_each_user_message_is_a_revision(agents, truth):
    said = [(number(message["id"]), message["text"], "human") for message in truth["user_messages"]]
    assert [(each.number, each.instructions, each.author) for each in agents["main"].revisions] == said


def test_each_spawn_has_its_parent_revision_and_context(agents, truth):
    assert set(agents) == {"main", *(spawn["agent"] for spawn in truth["spawns"])}
    for spawn in truth["spawns"]:
        child = agents[spawn["agent"]]
        assert child.parent == agents[spawn["parent"]].task
        assert spawn["session_id"] in (child.source_id, None)
        assert (child.role, child.context.choice) == (spawn["config_name"], spawn["context"])
        assert child.revisions[0].instructions == spawn["message"]
        assert child.spawn.parent_revision == number(spawn["user_message_at_spawn"])


def test_each_child_has_its_instructions_and_tools(agents, truth):
    for spawn in truth["spawns"]:
        child = agents[spawn["agent"]]
        stated = child.authority.declared if child.role else child.authority.effective
        assert stated.basis == ("declared" if child.role else "inferred")
        assert FILE_AND_SHELL_TOOLS & set(stated.tools or FILE_AND_SHELL_TOOLS) == set(spawn["granted_tools"])
        assert spawn["instructions"] in (child.definition.instructions, None)


def test_each_tool_call_is_there_once_with_its_outcome(agents, truth):
    # The model never saw the result of the call that the user interrupted.
    outcomes = {"no_result": "interrupted"}
    made = Counter(
        (
            call["agent"],
            call["tool"],
            outcomes.get(call["outcome"], call["outcome"]),
            call["index_in_program"] is not None,
            number(call["user_message"]) if call["agent"] == "main" else None,
        )
        for call in truth["tool_calls"]
    )
    assert made == Counter(
        (name, call.tool, call.outcome, call.within is not None, call.revision if name == "main" else None)
        for name, task in agents.items()
        for call in task.tool_calls
    )


def test_each_child_ends_as_it_did_and_has_only_its_real_answers(agents, truth):
    for spawn in truth["spawns"]:
        child = agents[spawn["agent"]]
        turns = [turn for turn in truth["results"] if turn["agent"] == spawn["agent"]]
        assert child.status == turns[-1]["status"].replace("unfinished", "running")
        assert [each.instructions for each in child.revisions] == [turn["asked"] for turn in turns]
        assert [each.text for each in child.results] == [turn["text"] for turn in turns if turn["text"]]


def test_an_answer_is_late_exactly_if_the_user_spoke_before_its_delivery(agents, truth):
    answered = [turn for turn in truth["results"] if turn["text"]]
    found = {answer.text: answer for name in agents.keys() - {"main"} for answer in agents[name].results}
    assert len(found) == len(answered)
    for turn in answered:
        answer = found[turn["text"]]
        asked, delivered = number(turn["user_message_at_ask"]), number(turn["user_message_at_delivery"])
        assert (answer.chain[-1].revision, answer.chain[-1].in_force) == (asked, delivered)
        assert (answer.delivered, answer.late, answer.late_basis) == (True, delivered > asked, "observed")
