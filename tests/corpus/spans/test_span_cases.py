"""Recordings of more frameworks, each with the script that it played."""

import json
import random

import pytest

from ledger import Ledger
from ledger.sources.otlp.files import SpanFileReader
from ledger.sources.reader import SpanBatch
from support.spans import by_agent, meaning, send
from support.traces import answers, calls, said

WITH_CONTENT = ["strands", "vercel-ai-sdk", "deepagents-openllmetry", "smolagents"]
TRANSFER, LATE = "google-adk-transfer-latest-semconv", "microsoft-agent-framework-late"
ALL = [*WITH_CONTENT, TRANSFER, LATE, "google-adk", "crewai", "claude-code", "llm-in-llm"]


@pytest.fixture
def load(shared, ledger):
    def load(case):
        folder = shared / f"cases/span-{case}"
        summary = ledger.import_logs(folder / "logs")
        assert (summary.problems, summary.waiting_spans, summary.unread_spans) == ([], 0, {})
        return json.loads(path.read_text()) if (path := folder / "truth.json").exists() else None

    return load


def tokens(ledger):
    used = "SELECT tasks.agent, sum(input_tokens) FROM timeline JOIN tasks USING (task) GROUP BY ALL"
    return dict(ledger.connect().sql(used).fetchall())


@pytest.mark.parametrize("case", WITH_CONTENT)
def test_a_recording_agrees_with_its_truth(load, ledger, case):
    truth, tasks = load(case), by_agent(ledger)
    for name, task in tasks.items():
        runs = [run for run in truth["runs"] if run["agent"] == name]
        assert said(task) == [("agent" if run["parent"] else "human", run["task"]) for run in runs]
        assert [(text.strip(), *rest) for text, *rest in answers(task)] == [
            (run["result"], True, False) for run in runs
        ]
        # smolagents has no span for the call of a managed agent.
        scripted = [call for run in runs for call in run["tool_calls"] if call["tool"] != "reviewer"]
        assert [call.tool for call in task.tool_calls] == [call["tool"] for call in scripted]
        assert (task.project, task.warnings) == ("parser-team", ())
    reviewer = tasks["reviewer"]
    assert (reviewer.parent, reviewer.context.choice) == (tasks["coordinator"].task, "fresh")
    assert "read_file" in reviewer.authority.effective.tools
    assert [*reviewer.tool_calls[0].arguments.values()] in (["parser.py"], ["/parser.py"])
    assert reviewer.tool_calls[0].output.endswith("return line.split(',')")
    assert tokens(ledger) == {name: used["input"] for name, used in truth["tokens"].items()}


def test_adk_without_content_has_one_answer_a_run_and_names_the_setting(load, ledger):
    load("google-adk")
    coordinator, reviewer = by_agent(ledger).values()
    assert (len(coordinator.results), answers(reviewer)) == (2, [(None, True, False)])
    assert "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY" in reviewer.warnings[0]


def test_an_adk_transfer_is_a_handoff_with_the_human_s_words(load, ledger):
    first, handed, second = load(TRANSFER)["runs"]
    coordinator, target, later = (ledger.trace(task.task) for task in ledger.tasks())
    assert (said(coordinator), coordinator.results) == ([("human", first["task"])], ())
    assert (target.spawn.via, target.context.choice) == ("handoff", "inherited")
    assert (said(target), said(later)) == ([(None, handed["task"])], [("human", second["task"])])


def test_without_a_conversation_id_a_late_answer_is_not_called_timely(load, ledger):
    load(LATE)
    assert [each.late for each in by_agent(ledger)["reviewer"].results] == [None]


def test_crewai_is_read_without_its_wrapping_and_says_what_it_omits(load, ledger):
    turns = [run for run in load("crewai")["runs"] if not run["parent"]]
    (task,) = by_agent(ledger).values()
    assert said(task) == [("human", run["task"]) for run in turns]
    assert [each.text for each in task.results] == [run["result"] for run in turns]
    assert "use_event_listener=True" in task.warnings[0]


def test_claude_code_s_subagent_is_known_from_its_calls(load, ledger):
    load("claude-code")
    top, child = by_agent(ledger).values()
    assert (calls(top), child.agent, child.status) == ([("Agent", "ok")], "general-purpose", "completed")
    assert [(each.effect, each.targets) for each in child.tool_calls] == [
        ("write", ("/tmp/demo/shop/NOTE.md",))
    ]
    assert answers(child) == [(None, True, None)]


@pytest.mark.parametrize("case", ALL)
def test_spans_in_any_order_and_twice_mean_the_same(load, shared, ledger, tmp_path, case):
    load(case)
    read = (SpanFileReader().read(file) for file in (shared / f"cases/span-{case}/logs").iterdir())
    spans = [span for items in read for item in items if isinstance(item, SpanBatch) for span in item.spans]
    size = 1 + len(spans) // 30
    for name, order in enumerate(
        [sorted(spans, key=lambda span: span.start_ns), random.Random(1).sample(spans, len(spans))]
    ):
        with Ledger.open(tmp_path / str(name)) as other:
            for start in range(0, len(spans), size):
                send(other, *order[start : start + size])
            assert send(other, *spans).added == []
            assert meaning(other) == meaning(ledger)
