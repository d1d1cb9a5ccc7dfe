"""Streams, failures, graphs and background work, in the shapes that the frameworks give their spans."""

import json

import pytest

from support.spans import agent, as_json, by_agent, chat, send, span, tool
from support.traces import answers

REVIEW = "The parser's fine."
STRANDS, MAF = {"scope": "strands.telemetry.tracer"}, {"scope": "agent_framework"}


def texts(task):
    return [result.text for result in task.results]


def test_the_line_break_that_strands_adds_does_not_hide_a_delivery(ledger):
    send(
        ledger,
        agent(1, None, 0, 9, "lead", "Ship it.", **STRANDS),
        tool(2, 1, 1, 2, "start", **STRANDS),
        agent(3, 2, 1, 4, "reviewer", "Review it.", f"{REVIEW}\n", **STRANDS),
        tool(4, 1, 5, 6, "collect", REVIEW, **STRANDS),
    )
    assert answers(by_agent(ledger)["reviewer"]) == [(REVIEW, True, False)]


def test_no_human_wrote_the_brief_of_a_later_node_in_a_strands_graph(ledger):
    passed_on = "Original Task: Ship it.\n\nInputs from previous nodes:\n\nFrom first:\n  - first: Done."
    send(
        ledger,
        span(1, None, 0, 9, {"gen_ai.operation.name": "invoke_graph"}, **STRANDS),
        agent(2, 1, 1, 2, "first", "Ship it.", "Done.", **STRANDS),
        agent(3, 1, 3, 4, "second", passed_on, **STRANDS),
    )
    authors = {name: task.revisions[0].author for name, task in by_agent(ledger).items()}
    assert authors == {"first": "human", "second": None}


def test_a_tool_that_raised_in_adk_1_has_no_output(ledger):
    adk, placeholder = {"scope": "gcp.vertex.agent"}, '{"result": "<not specified>"}'
    failed = tool(
        2, 1, 1, 2, "read", None, {"gcp.vertex.agent.tool_response": placeholder}, status="error", **adk
    )
    send(ledger, agent(1, None, 0, 9, "lead", **adk), failed)
    assert [(call.outcome, call.output) for call in by_agent(ledger)["lead"].tool_calls] == [("error", None)]


@pytest.mark.parametrize(
    ("arguments", "calls"), [("{}", [("handoff_to_desk", "delegate")]), ('{"id": 7}', [])]
)
def test_a_handoff_in_agent_framework_is_a_call_although_it_has_no_span(ledger, arguments, calls):
    request = {"type": "tool_call", "name": "handoff_to_desk", "arguments": arguments}
    reply = {"gen_ai.output.messages": [{"role": "assistant", "parts": [request]}]}
    send(ledger, agent(1, None, 0, 9, "lead", "Help.", **MAF), chat(2, 1, 1, 2, "Help.", more=reply, **MAF))
    assert [(call.tool, call.effect) for call in by_agent(ledger)["lead"].tool_calls] == calls


@pytest.mark.parametrize(("name", "is_unread"), [("workflow.build", False), ("something.else", True)])
def test_building_a_workflow_is_no_unread_trace(ledger, tmp_path, name, is_unread):
    (tmp_path / "spans.json").write_text(as_json(span(1, None, 0, 1, name=name, **MAF)))
    assert bool(ledger.import_logs(tmp_path / "spans.json").unread_spans) == is_unread


@pytest.mark.parametrize(
    ("streams", "output", "expected"),
    [
        (True, f"ChatMessageStreamDelta(content='The')FinalAnswerStep(output={REVIEW!r})", [REVIEW]),
        (True, "ActionStep(step_number=1)FinalAnswerStep(output={'ok': True})", [None]),
        (True, "ChatMessageStreamDelta(content='The')", []),
        (False, "RunResult(output='One.\\nTwo.', state='success', steps=[])", ["One.\nTwo."]),
        (False, "RunResult(output='\\x', state='success', steps=[])", [None]),
        (False, "See FinalAnswerStep(output='x')", ["See FinalAnswerStep(output='x')"]),
    ],
    ids=["streamed", "no text", "broken off", "full result", "no literal", "plain"],
)
def test_a_smolagents_answer_is_not_the_record_around_it(ledger, streams, output, expected):
    attributes = {
        "openinference.span.kind": "AGENT",
        "input.value": json.dumps({"task": "Review it.", "stream": streams}),
        "output.value": output,
    }
    scope = "openinference.instrumentation.smolagents"
    send(ledger, span(1, None, 0, 9, attributes, name="lead.run", scope=scope))
    assert texts(by_agent(ledger)["lead"]) == expected


def test_a_streamed_chat_completion_of_openai_agents_has_its_answer(ledger):
    scope = "openinference.instrumentation.openai_agents"
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REVIEW}]}
    streamed = json.dumps([{"object": "response", "output": [message]}])
    send(
        ledger,
        span(1, None, 0, 9, {"openinference.span.kind": "AGENT", "agent.name": "lead"}, scope=scope),
        span(2, 1, 1, 2, {"openinference.span.kind": "LLM", "output.value": streamed}, scope=scope),
    )
    assert texts(by_agent(ledger)["lead"]) == [REVIEW]


@pytest.mark.parametrize(
    ("calls", "expected"), [('[{"toolName": "read", "input": "{}"}]', []), (None, ["Let me look."])]
)
def test_only_its_model_calls_show_whether_a_vercel_stream_that_ended_oddly_answered(ledger, calls, expected):
    said = {"ai.response.text": "Let me look."}
    run = {"ai.operationId": "ai.streamText", "ai.telemetry.functionId": "lead"}
    step = {"ai.operationId": "ai.streamText.doStream", "ai.response.toolCalls": calls}
    send(
        ledger,
        span(1, None, 0, 9, run | said | {"ai.response.finishReason": "other"}, scope="ai"),
        span(2, 1, 1, 2, step | said, scope="ai"),
    )
    assert texts(by_agent(ledger)["lead"]) == expected


def test_the_runtime_context_of_vercel_7_names_the_conversation(ledger):
    session = {"ai.settings.context.sessionId": "thread"}
    send(
        ledger,
        agent(1, None, 0, 1, "lead", "Ship it.", more=session, scope="gen_ai"),
        agent(1, None, 2, 3, "lead", "Stop.", more=session, scope="gen_ai", trace="cd" * 16),
        agent(1, None, 4, 5, "other", "Wait.", scope="gen_ai", trace="ef" * 16),
    )
    lead, other = by_agent(ledger)["lead"], by_agent(ledger)["other"]
    assert [revision.instructions for revision in lead.revisions] == ["Ship it.", "Stop."]
    assert (lead.runtime, lead.warnings) == ("vercel-ai", ())
    assert "includeRuntimeContext" in other.warnings[0]


def runnable(number, parent, start, end, kind, name, *, has_ended=True, **metadata):
    """A span of OpenLLMetry's instrumentation of LangChain."""
    attributes = {
        "traceloop.span.kind": kind,
        "traceloop.entity.name": name,
        "gen_ai.task.id": str(number),
        "gen_ai.task.status": "success" if has_ended else None,
        **{f"traceloop.association.properties.{key}": value for key, value in metadata.items()},
    }
    return span(number, parent, start, end, attributes, scope="opentelemetry.instrumentation.langchain")


def test_an_agent_whose_span_openllmetry_cut_off_keeps_its_work_and_gains_no_answer(ledger, in_every_order):
    node = {
        "lc_agent_name": "reviewer",
        "langgraph_node": "tools",
        "langgraph_checkpoint_ns": "tools:1|tools:2",
    }
    cut_off = {"has_ended": False, "lc_agent_name": "reviewer", "langgraph_checkpoint_ns": "tools:1"}
    in_every_order(
        [
            runnable(1, None, 0, 3, "workflow", "lead", lc_agent_name="lead"),
            runnable(2, 1, 1, 2, "tool", "start"),
            runnable(3, 2, 1, 2, "task", "reviewer", **cut_off),
            chat(4, 3, 1, 2, "Review it."),
        ],
        [runnable(5, 2, 4, 7, "workflow", "tools", **node), runnable(6, 5, 5, 6, "tool", "read")],
    )
    lead = by_agent(ledger)["lead"]
    (child,) = lead.children
    assert [[call.tool for call in task.tool_calls] for task in (lead, child)] == [["start"], ["read"]]
    assert (child.revisions[0].instructions, texts(child)) == ("Review it.", [])
