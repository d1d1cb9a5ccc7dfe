"""Real recordings of Claude Code, imported and traced, against what the model and the user really did."""

import json

import pytest

from ledger import Ledger
from ledger.sources.claude_code import READER
from support.claude_code import events_below, grow

CURRENT = (
    *("a-foreground", "b-parallel-readonly", "c-late-result", "c2-late-result-mid-turn", "d-fork-and-fresh"),
    *("e-hook-decisions", "f-interactive-late-result", "g-foreground-no-hooks"),
)
SCENARIOS = (*CURRENT, "old-2.0.50-foreground")


@pytest.fixture(scope="module")
def corpus(shared):
    return shared / "corpus" / "claude-code"


@pytest.fixture(scope="module", params=SCENARIOS)
def scenario(request, corpus):
    return corpus / request.param


@pytest.fixture(scope="module")
def truth(scenario):
    return json.loads((scenario / "truth.json").read_text())


@pytest.fixture(scope="module")
def agents(scenario, truth, tmp_path_factory):
    """Each agent's trace, by the label that the script gave it."""
    with Ledger.open(tmp_path_factory.mktemp("ledger") / "home") as ledger:
        summary = ledger.import_logs(scenario)
        assert (summary.problems, summary.caveats, dict(summary.unrecognised)) == ([], [], {})
        tasks = [task for _, task in ledger.trace(truth["session_ids"][0]).walk()]
        assert summary.new_tasks == len(tasks)
    return {task.spawn.purpose.removeprefix("Run ") if task.spawn else "main": task for task in tasks}


def number(user_message):
    return int(user_message.removeprefix("U"))


def started(truth):
    return [spawn for spawn in truth["spawns"] if spawn["started"]]


def test_each_user_message_is_a_revision(agents, truth):
    said = [(number(message["id"]), message["text"], "human") for message in truth["user_messages"]]
    assert [(each.number, each.instructions, each.author) for each in agents["main"].revisions] == said


def test_each_spawn_has_its_parent_revision_and_context(agents, truth):
    assert set(agents) == {"main", *(spawn["agent"] for spawn in started(truth))}
    for spawn in started(truth):
        child = agents[spawn["agent"]]
        assert child.parent == agents[spawn["parent"]].task
        assert spawn["agent_id"] in (child.source_id, None)
        assert (child.agent, child.context.choice) == (spawn["agent_type"], spawn["context"])
        assert spawn["background_requested"] in (child.spawn.background, None)
        [brief] = child.revisions
        assert brief.instructions.removesuffix(" NOTE-rewritten-prompt") == spawn["instructions"]
        assert brief.parent_revision == child.spawn.parent_revision == number(spawn["user_message_at_spawn"])
        assert child.status == "completed"


def test_each_child_has_the_tools_that_it_was_offered(agents, truth, scenario):
    for spawn in started(truth):
        effective = agents[spawn["agent"]].authority.effective
        if scenario.name not in CURRENT:
            assert (effective.tools, effective.basis) == (None, "unknown")
            continue
        assert effective.basis == ("inferred" if spawn["context"] == "inherited" else "observed")
        deferred = set(effective.tools) - set(spawn["tools_offered"])
        assert set(effective.tools) >= set(spawn["tools_offered"])
        assert "ToolSearch" in effective.tools or not deferred


def test_each_tool_call_is_there_once_with_its_outcome(agents, truth):
    def outcome(call):
        refused = any(words in str(call["output"]) for words in ("No such tool", "hook error"))
        return "denied" if refused else "error" if call["is_error"] else "ok"

    for name, task in agents.items():
        made = [(call["name"], call["input"], outcome(call)) for call in truth["tool_calls"][name]]
        assert [(call.tool, call.arguments, call.outcome) for call in task.tool_calls] == made


def test_an_answer_is_late_exactly_if_the_user_spoke_before_its_delivery(agents, truth):
    for spawn in started(truth):
        given = [result for result in truth["results"] if result["agent"] == spawn["agent"]]
        asked = number(spawn["user_message_at_spawn"])
        for answer, result in zip(agents[spawn["agent"]].results, given, strict=True):
            arrived = number(result["user_message_at_return"] or truth["user_messages"][-1]["id"])
            assert (answer.text, answer.delivered) == (result["text"], result["delivered"])
            assert (answer.chain[-1].revision, answer.chain[-1].in_force) == (asked, arrived)
            assert (answer.late, answer.late_basis) == (arrived > asked, "observed")


@pytest.mark.parametrize("order", ["clock", "parents", "children"])
def test_every_prefix_yields_only_events_that_stand(scenario, order, tmp_path):
    final, earlier = events_below(scenario / "claude"), {}
    for _ in grow(scenario / "claude", tmp_path, order):
        now = events_below(tmp_path)
        assert earlier.keys() <= now.keys()
        assert now == {event: final[event] for event in now}
        earlier = now
    assert earlier == final


@pytest.mark.parametrize("name", ["c2-late-result-mid-turn", "old-2.0.50-foreground"])
def test_importing_line_by_line_ends_in_the_same_trace(corpus, name, ledger, tmp_path):
    def story(ledger):
        [session] = json.loads((corpus / name / "truth.json").read_text())["session_ids"]
        return [
            (
                (task.task, task.agent, task.status, task.context, task.authority.effective),
                [(each.id, each.instructions, each.parent_revision) for each in task.revisions],
                [(each.id, each.outcome, each.revision) for each in task.tool_calls],
                [(each.result, each.text, each.delivered, each.late) for each in task.results],
            )
            for _, task in ledger.trace(session).walk()
        ]

    growing = tmp_path / "claude"
    assert not sum(
        ledger.import_logs(growing).changed for _ in grow(corpus / name / "claude", growing, "clock")
    )
    with Ledger.open(tmp_path / "once") as once:
        once.import_logs(corpus / name)
        assert story(ledger) == story(once)


def test_a_1x_recording_is_too_old(corpus, ledger):
    summary = ledger.import_logs(corpus / "old-1.0.128-foreground")
    [problem] = summary.problems
    assert "1.0.128 is too old" in problem.cause
    assert summary.added == 0


def test_only_sessions_are_claimed_as_logs(shared, corpus):
    claimed = set(READER().logs_among(sorted(filter(READER.is_log, (shared / "corpus").rglob("*.jsonl")))))
    assert claimed == set(corpus.glob("*/claude/projects/*/????????-*.jsonl"))
