"""A handoff's target is its source's child, whichever of their spans come first."""

from dataclasses import replace

import pytest

from support.spans import TRACE, agent, by_agent, chat, edited, send, span, tool
from support.traces import answers, said

ADK = {"scope": "gcp.vertex.agent"}
OPENAI = {"scope": "opentelemetry.instrumentation.genai.openai_agents"}
THREAD = {"gen_ai.conversation.id": "thread"}


def transfer(conversation):
    root = span(1, None, 0, 9, {"gen_ai.operation.name": "invoke_workflow", **conversation}, **ADK)
    source = [agent(2, 1, 1, 3, "desk", **ADK), chat(3, 2, 1, 2, "Refund me.", **ADK)]
    target = [
        agent(5, 1, 3, 8, "billing", **ADK),
        tool(6, 5, 4, 6, "check", "It was paid twice.", **ADK),
        agent(7, 6, 4, 5, "checker", "Was it paid?", "It was paid twice.", **ADK),
        chat(8, 5, 6, 7, "Refund me.", "Refunded.", **ADK),
    ]
    return [root, *source], [tool(4, 2, 2, 3, "transfer_to_agent", **ADK)], target


@pytest.mark.parametrize("conversation", [THREAD, {}], ids=["in a conversation", "alone"])
def test_a_transfer_by_tool(ledger, in_every_order, conversation):
    in_every_order(*transfer(conversation))
    (billing,) = ledger.trace(TRACE).children
    assert (billing.spawn.via, said(billing)) == ("handoff", [(None, "Refund me.")])
    assert (answers(billing), billing.children[0].agent) == ([("Refunded.", True, False)], "checker")


@pytest.mark.both_databases
def test_a_target_that_was_moved_leaves_no_gap_and_no_second_task(ledger):
    source, request, target = transfer(THREAD)
    send(ledger, *source, *target)
    assert len([task for task in ledger.tasks() if not task.parent]) == 2
    send(ledger, *request)
    assert [task.warnings for _, task in ledger.trace(TRACE).walk()] == [()] * 3
    assert ledger.verify().intact


def test_a_transfer_hands_over_to_the_next_agent_only(ledger):
    source, request, _ = transfer(THREAD)
    send(
        ledger, *source, *request, agent(5, 1, 3, 3.2, "billing", **ADK), agent(6, 1, 3.3, 4, "survey", **ADK)
    )
    assert [task.agent for task in ledger.tasks() if task.parent] == ["billing"]


def test_agents_may_each_run_in_a_plain_span_of_their_own(ledger, in_every_order):
    source, request, _ = transfer(THREAD)
    source[1] = replace(source[1], parent_id=f"{10:016x}")
    target = [span(11, 1, 3, 8), agent(5, 11, 3, 8, "billing", **ADK)]
    in_every_order([*source, *request], [span(10, 1, 1, 3)], target)
    assert by_agent(ledger)["billing"].spawn.via == "handoff"


def test_a_transfer_that_failed_hands_nothing_over(ledger):
    source, _, target = transfer(THREAD)
    send(ledger, *source, tool(4, 2, 2, 3, "transfer_to_agent", status="error", **ADK), *target)
    assert by_agent(ledger)["billing"].parent is None


def test_a_handoff_that_only_its_source_shows(ledger, in_every_order):
    described = [{"name": "escalate", "description": "Handoff to the billing agent to handle the request."}]
    reply = [{"role": "assistant", "parts": [{"type": "tool_call", "name": "escalate", "arguments": {}}]}]
    asking = edited(chat(3, 2, 1, 2, "Refund me."), {"gen_ai.tool.definitions": described})
    in_every_order(
        [span(1, None, 1, 9, THREAD)],
        [agent(2, 1, 1, 3, "desk", **OPENAI), edited(asking, {"gen_ai.output.messages": reply})],
        [agent(4, 1, 3, 8, "billing", **OPENAI), chat(5, 4, 4, 5, "Refund me.", "Refunded.")],
    )
    desk = by_agent(ledger)["desk"]
    assert ([call.outcome for call in desk.tool_calls], desk.children[0].spawn.via) == (["ok"], "handoff")


def test_without_content_a_possible_target_is_not_said_to_be_instructed_by_a_human(ledger):
    send(ledger, span(1, None, 0, 9), agent(2, 1, 3, 8, "billing", **OPENAI), chat(3, 2, 4, 5))
    assert said(by_agent(ledger)["billing"]) == [(None, None)]
