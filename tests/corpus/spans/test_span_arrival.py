from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from ledger import Ledger, NotFound
from ledger.ingest.spans import deliveries, receiving
from ledger.store import Log
from support.spans import TRACE, agent, by_agent, edited, events, send, span, tool

LEAD = agent(1, None, 0, 9, "lead", "Ship it.", "It is shipped.")
CALL = tool(2, 1, 1, 5, "review", "The parser is fine.")
CHILD = agent(3, 2, 2, 4, "reviewer", "Review it.", "The parser is fine.")
CONVERSATION = {"gen_ai.conversation.id": "thread"}


def changes(ledger):
    return [event for event in events(ledger).values() if event["kind"] == "source.changed"]


def test_spans_wait_durably_for_their_ancestors_and_keep_their_writer(ledger):
    send(ledger, CHILD, CALL, writer="otlp@early")
    with Ledger.open(ledger.home) as reopened:
        assert reopened.tasks() == []
        with pytest.raises(NotFound, match=r"its spans \(2\) wait"):
            reopened.trace(TRACE)
        send(reopened, LEAD, writer="otlp@late")
    (child,) = ledger.trace(TRACE).children
    assert (child.results[0].delivered, child.results[0].late) == (True, False)
    assert {event["writer"] for event in events(ledger).values() if event["task"] == child.task} == {
        "otlp@early"
    }


def test_waiting_spans_show_and_can_be_recorded_as_incomplete(ledger, cli):
    send(ledger, CHILD, CALL)
    assert f"2 spans of trace {TRACE} (reviewer)" in " ".join(cli("status").stdout.split())
    assert "2 spans without an ancestor" in cli("tasks").stderr
    cli("import", "--settle")
    top = ledger.trace(TRACE)
    assert (top.agent, top.children[0].agent, top.tool_calls[0].tool) == (None, "reviewer", "review")
    assert "missing or faulty: 1" in top.warnings[0]


def test_a_quiet_trace_stops_waiting_and_its_agent_may_still_come(ledger):
    send(ledger, CHILD, CALL)
    assert receiving.settle(ledger._log).added == []
    receiving.settle(ledger._log, timedelta())
    send(ledger, edited(LEAD, CONVERSATION))
    assert [task.agent for task in ledger.tasks()] == ["lead", "reviewer"]


def test_spans_that_name_each_other_as_parents_are_not_lost(ledger):
    send(ledger, agent(1, 2, 0, 9, "lead"), tool(2, 1, 1, 2, "read"))
    ledger.import_logs(settle=True)
    assert [call.tool for call in by_agent(ledger)["lead"].tool_calls] == ["read"]


def test_a_remote_parent_is_not_waited_for_and_adopts_the_agent_when_it_comes(ledger, tmp_path):
    remote = [span(4, 2, 1.5, 4.5, parent_is_remote=True), agent(3, 4, 2, 4, "reviewer", "Review it.")]
    send(ledger, *remote)
    assert ledger.trace(TRACE).agent == "reviewer"
    send(ledger, CALL, LEAD)
    assert by_agent(ledger)["reviewer"].spawn.parent_revision == 1
    with Ledger.open(tmp_path) as other:
        send(other, LEAD, CALL, *remote)
        assert events(other) == events(ledger)


@pytest.mark.parametrize("while_waiting", [False, True])
def test_the_same_span_with_other_content_is_a_change_and_the_first_stands(ledger, while_waiting):
    other = edited(CALL, {"gen_ai.tool.call.result": "The parser is broken."})
    for each in [CALL, other, other, LEAD] if while_waiting else [LEAD, CALL, other, other, CALL]:
        send(ledger, each)
    (change,) = changes(ledger)
    assert change["found"][0]["output"] == "The parser is broken."
    assert ledger.trace(TRACE).tool_calls[0].output == "The parser is fine."


def test_one_agent_that_runs_twice_at_once_is_two_tasks(ledger):
    send(ledger, LEAD, CALL, CHILD, agent(4, 2, 2, 4, "reviewer", "Review it.", "The parser is fine."))
    assert [child.agent for child in ledger.trace(TRACE).children] == ["reviewer", "reviewer"]


@pytest.mark.parametrize("twin_comes", ["never", "before", "after"])
def test_equal_answers_of_two_background_children_are_not_told_apart(ledger, twin_comes):
    twin = [agent(4, 2, 2, 6, "twin", "Review it.", "The parser is fine.")]
    spans = [
        LEAD,
        tool(2, 1, 1, 2, "start", "started"),
        agent(3, 2, 2, 6, "one", "Go.", "The parser is fine."),
    ]
    send(ledger, *spans, *twin * (twin_comes == "before"))
    send(ledger, tool(5, 1, 7, 8, "collect", {"answer": "The parser is fine."}))
    send(ledger, *twin * (twin_comes == "after"))
    assert by_agent(ledger)["one"].results[0].delivered is (True if twin_comes == "never" else None)


def test_a_nameless_agent_span_is_a_task_that_its_trace_id_names(ledger):
    root = span(
        1, None, 0, 9, {"openinference.span.kind": "AGENT", "input.value": "Go."}, name="invoke_agent"
    )
    received = send(
        ledger, span(2, 1, 1, 2, {"openinference.span.kind": "TOOL"}, name="read"), span(3, 1, 2, 3), root
    )
    assert ([call.tool for call in ledger.trace(TRACE).tool_calls], received.silent) == (["read"], 1)


def test_each_turn_s_trace_id_names_the_conversation(ledger):
    turns = [
        agent(1, None, n, n + 1, "lead", f"Turn {n}.", more=CONVERSATION, trace=f"{n}" * 32) for n in (3, 1)
    ]
    send(ledger, *turns)
    assert [each.instructions for each in ledger.trace("3" * 32).revisions] == ["Turn 1.", "Turn 3."]


def test_an_application_declares_what_spans_lack(ledger):
    declared = {
        "ledger.context.choice": "inherited",
        "ledger.authority.effects": ["read"],
        "ledger.authority.write_paths": "[]",
        "ledger.authority.tools": 7,
        "ledger.revision.label": "v2",
        "ledger.purpose": "A second opinion.",
    }
    write = tool(4, 3, 3, 3.5, "save", more={"ledger.effect": "write", "ledger.targets": "/etc/passwd"})
    send(ledger, LEAD, CALL, edited(CHILD, declared), write)
    child = by_agent(ledger)["reviewer"]
    assert (child.context.choice, child.context.basis) == ("inherited", "declared")
    assert (child.revisions[0].label, child.spawn.purpose) == ("v2", "A second opinion.")
    assert (child.authority.declared.write_paths, child.authority.declared.tools) == ((), None)
    assert "missing or faulty: 1" in child.warnings[0]
    assert ("call-outside-authority",) in ledger.connect().sql("SELECT rule FROM findings").fetchall()


@pytest.mark.parametrize(
    "odd", [7, True, "", "[", '[{"parts": 3}]', [[None]], {"a": {}}, "[1e999]", "\0" * 300]
)
def test_odd_values_in_any_attribute_cost_no_span(ledger, odd):
    names = """gen_ai.agent.name gen_ai.input.messages gen_ai.output.messages gen_ai.tool.definitions
        gen_ai.system_instructions gen_ai.conversation.id gen_ai.tool.name gen_ai.tool.call.arguments user.id
        gen_ai.usage.input_tokens metadata ledger.authority.effects ledger.effect ledger.targets
        input.value output.value llm.tools.0.tool.json_schema llm.input_messages.0.message.content"""
    kinds = [{"gen_ai.operation.name": name} for name in ("invoke_agent", "execute_tool", "chat")]
    kinds += [{"openinference.span.kind": name} for name in ("AGENT", "TOOL", "LLM")]
    odds = dict.fromkeys(names.split(), odd)
    send(
        ledger,
        LEAD,
        *(span(n, 1, 1, 2, kind | odds, dropped_attributes=1) for n, kind in enumerate(kinds, 2)),
    )
    lead = ledger.trace(TRACE)
    assert (len(lead.tool_calls), len(lead.children)) == (2, 2)


def test_writers_side_by_side_lose_and_repeat_nothing(ledger, tmp_path):
    spans = [*(tool(number, 1, number, number + 1, "read") for number in range(4, 24)), CHILD, LEAD, CALL]

    def deliver(each):
        with closing(Log(ledger.home)) as log:
            receiving.receive(log, [each], writer="otlp")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(deliver, spans * 2))
    with Ledger.open(tmp_path) as other:
        send(other, *spans)
        assert events(ledger) == events(other)


MODEL = span(4, 1, 6, 7, {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 5})
OTHER_VERSIONS = {
    "input": edited(CALL, {"gen_ai.tool.call.arguments": "parser.py"}),
    "name of the tool": edited(CALL, {"gen_ai.tool.name": "approve"}),
    "name of the span": replace(CALL, name="approve"),
    "error": replace(CALL, status="error"),
    "status": replace(CALL, status="ok"),
    "parent": replace(CHILD, parent_id="f" * 16),
    "no attributes": replace(CALL, attributes={}),
    "no brief": edited(CHILD, {"gen_ai.input.messages": None}),
    "no answer": edited(CHILD, {"gen_ai.output.messages": None}),
    "no tokens": edited(MODEL, {"gen_ai.usage.input_tokens": None}),
    "failed model call": replace(MODEL, status="error"),
}


@pytest.mark.parametrize("difference", OTHER_VERSIONS)
def test_one_difference_is_one_change_also_if_the_span_says_less(ledger, difference):
    send(ledger, LEAD, CALL, CHILD, MODEL)
    for _ in range(2):
        send(ledger, OTHER_VERSIONS[difference], LEAD, CALL, CHILD, MODEL)
    (change,) = changes(ledger)
    assert change["event"] in events(ledger)


def test_an_output_is_parsed_once_however_many_answers_it_is_searched_for(ledger, monkeypatch):
    parsed = []
    monkeypatch.setattr(deliveries, "structured", lambda value: parsed.append(value) or value)
    calls = [tool(number, 1, 7, 8, "poll", "Nothing yet.") for number in range(10, 30)]
    children = [agent(number, 2, 2, 6, "one", "Go.", f"The answer is {number}.") for number in range(30, 50)]
    send(ledger, LEAD, CALL, *calls, *children)
    assert parsed.count("Nothing yet.") == len(calls)


def test_an_answer_is_collected_although_its_child_was_settled_before_its_spawn(ledger):
    said = "The invoice is in the archive."
    send(ledger, agent(2, 1, 2, 10, "child", "Find it.", said), tool(3, 1, 11, 12, "read", "Nothing."))
    receiving.settle(ledger._log, timedelta())
    send(ledger, agent(1, None, 0, 100, "top", "Go.", "Done."))
    send(ledger, tool(4, 1, 20, 30, "wait", said))
    assert [answer.delivered for answer in by_agent(ledger)["child"].results] == [True]
