import json
import random
from dataclasses import replace

import pytest

from ledger import Ledger
from support.misreadings import standing
from support.spans import by_agent, edited, recorded, send

FRAMEWORKS = [
    "pydantic-ai-delegation",
    "pydantic-ai-late-result",
    "openai-agents-genai",
    "openai-agents-openinference",
    "openai-agents-openinference-long",
    "langgraph-openinference",
]
VIA = {"tool": "call", "handoff": "handoff"}


@pytest.mark.parametrize("scenario", FRAMEWORKS)
def test_a_recording_agrees_with_its_truth(scenario, shared, ledger):
    folder = shared / "corpus/otlp" / scenario
    summary = ledger.import_logs(folder)
    assert (summary.problems, summary.changed, summary.waiting_spans) == ([], 0, 0)
    runs, tasks = json.loads((folder / "truth.json").read_text())["runs"], by_agent(ledger)
    agents = {run["id"]: run["agent"] for run in runs}
    assert summary.new_tasks == len(tasks) == len(set(agents.values()))
    for name, task in tasks.items():
        turns = [run for run in runs if run["agent"] == name]
        first, calls = turns[0], [call for run in turns for call in run["tool_calls"]]
        assert task.parent == (first["parent"] and tasks[agents[first["parent"]]].task)
        assert (task.spawn and task.spawn.via) == VIA.get(first["via"])
        assert task.context.choice == (first["context"] or "unknown")
        assert task.context.basis == ("inferred" if first["context"] else "unknown")
        assert task.definition.instructions == first["instructions"]
        assert list(task.authority.effective.tools) == first["tools_offered"]
        assert task.authority.declared.basis == "unknown"
        assert [each.instructions for each in task.revisions] == [run["task"] for run in turns]
        assert [each.text for each in task.results] == [run["result"] for run in turns if run["result"]]
        assert [each.late for each in task.results] == ["stale" in run for run in turns if run["result"]]
        assert [each.tool for each in task.tool_calls] == [call["tool"] for call in calls]
        for call, true in zip(task.tool_calls, calls, strict=True):
            # LangGraph records a single argument without its name.
            assert call.arguments in (true["arguments"], *true["arguments"].values())
            assert (call.outcome, call.output) == (
                "ok",
                None if call.effect == "delegate" else true["result"],
            )
        is_lone = "openai-agents-openinference" in scenario and not task.parent
        assert (task.status, len(task.warnings)) == ("completed", is_lone)


@pytest.mark.parametrize("scenario", [*FRAMEWORKS, "js-native-json", "a2a-sdk-late-result"])
def test_single_spans_in_any_order_and_twice_give_the_same_record(scenario, shared, ledger, tmp_path):
    spans = recorded(shared, scenario)
    send(ledger, *spans)
    by_start = sorted(spans, key=lambda span: span.start_ns)
    shuffled = (random.Random(seed).sample(spans * 2, 2 * len(spans)) for seed in range(2))
    for number, order in enumerate([by_start, by_start[::-1], *shuffled]):
        with Ledger.open(tmp_path / str(number)) as other:
            for span in order:
                send(other, span)
            assert standing(other.home) == standing(ledger.home)


def test_equal_text_shows_which_call_collected_a_background_answer(shared, ledger):
    send(ledger, *recorded(shared, "pydantic-ai-late-result"))
    reviewer = by_agent(ledger)["reviewer"]
    (answer,) = reviewer.results
    assert (reviewer.spawn.background, reviewer.spawn.parent_revision) == (True, 1)
    assert (answer.delivered, answer.late, answer.late_basis) == (True, True, "inferred")
    assert [(each.number, each.label) for each in answer.chain[1].since] == [(2, "2"), (3, "2")]


def test_a2a_spans_say_that_they_lack_the_facts(shared, ledger):
    folder = shared / "corpus/otlp/a2a-sdk-late-result"
    ledger.import_logs(folder)
    (stale,) = json.loads((folder / "truth.json").read_text())["stale_task_ids"]
    task = ledger.trace(stale)
    assert (task.agent, task.status, task.results, len(ledger.tasks())) == ("reviewer", "unknown", (), 2)
    assert "whether a result was late is unknown" in task.warnings[0]


def test_spans_without_content_give_the_tree_and_claim_nothing_else(shared, ledger):
    ledger.import_logs(shared / "corpus/otlp/js-native-json/001.json")
    lead, child = by_agent(ledger).values()
    assert ([call.tool for call in lead.tool_calls], child.parent) == (["review"], lead.task)
    assert (child.revisions, child.results, child.context.choice) == ((), (), "unknown")
    assert ledger.connect().sql("FROM findings").fetchall() == []


@pytest.mark.parametrize("scenario", ["openai-agents-genai", "openai-agents-openinference"])
def test_a_handoff_that_filters_the_history_is_not_called_inherited(scenario, shared, ledger):
    def filtered(span):
        if "Apply the smallest fix." not in str(span.attributes):
            return span
        history = ("gen_ai.input.messages", "llm.input_messages")
        return replace(
            span, attributes={k: v for k, v in span.attributes.items() if not k.startswith(history)}
        )

    send(ledger, *map(filtered, recorded(shared, scenario)))
    fixer = by_agent(ledger)["fixer"]
    assert (fixer.spawn.via, fixer.context.choice) == ("handoff", "unknown")


def test_a_second_turn_with_a_handoff_is_not_late(shared, ledger):
    first = recorded(shared, "openai-agents-genai")
    later = 60 * 10**9
    second = [
        replace(s, trace_id="cd" * 16, start_ns=s.start_ns + later, end_ns=s.end_ns + later) for s in first
    ]
    send(ledger, *second, *first)
    triage = ledger.trace("thread-7")
    assert [child.spawn.parent_revision for child in triage.children] == [1, 1, 2, 2]
    assert [child.results[0].late for child in triage.children] == [False] * 4


def test_a_failed_model_call_does_not_hide_the_brief(shared, ledger):
    spans = recorded(shared, "openai-agents-openinference")
    call = next(span for span in spans if span.name == "response")
    failed = replace(call, span_id="f" * 16, status="error", attributes={"openinference.span.kind": "LLM"})
    send(ledger, failed, *(span for span in spans if span.name != "response"))
    send(ledger, *spans)
    assert by_agent(ledger)["triage"].revisions[0].instructions == "Fix the CSV parser."


def test_a_langgraph_node_named_agent_is_no_agent(shared, ledger):
    spans = recorded(shared, "langgraph-openinference")
    kind = {"openinference.span.kind": "AGENT"}
    send(ledger, *(edited(replace(s, name="agent"), kind) if s.name == "model" else s for s in spans))
    assert sorted(task.agent for task in ledger.tasks()) == ["fixer", "reviewer", "supervisor"]


def test_a_graph_without_named_agents_is_one_task_and_so_is_a_graph_in_its_tool(shared, ledger):
    spans = recorded(shared, "langgraph-openinference")
    send(ledger, *(edited(span, {"metadata": "{}"}) for span in spans))
    team, reviewer = by_agent(ledger).values()
    assert (team.agent, team.revisions[0].instructions) == ("team", "Fix the CSV parser.")
    assert [call.tool for call in team.tool_calls] == ["review", "write_file"]
    assert (reviewer.parent, reviewer.results[0].text) == (team.task, "Quoted commas are not handled.")


def test_agents_show_at_once_if_model_calls_are_not_instrumented(shared, ledger):
    send(ledger, *(span for span in recorded(shared, "openai-agents-genai") if span.name != "chat scripted"))
    assert sorted(by_agent(ledger)) == ["fixer", "reviewer", "triage"]
