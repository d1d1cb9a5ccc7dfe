"""What spans do not say is unknown, and the ledger names the setting that supplies it."""

from dataclasses import replace

import pytest

from support.spans import TRACE, agent, as_json, by_agent, chat, edited, send, span, tool
from support.traces import answers

SHOP = {"resource": {"service.name": "shop"}, "scope": "agent_framework"}
THREAD = {"gen_ai.conversation.id": "thread"}
REVIEW = "The parser is fine."
LEAD = agent(1, None, 0, 5, "lead", "Ship it.", "It is under way.", **SHOP)


def reviewer(start, end):
    return agent(3, 2, start, end, "reviewer", "Review it.", REVIEW, **SHOP)


def on_one_line(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    ("spans", "delivered", "late"),
    [
        ([tool(2, 1, 1, 4, "ask"), reviewer(2, 3)], True, False),
        ([tool(2, 1, 1, 2, "start"), reviewer(1, 3), tool(4, 1, 3, 4, "wait", REVIEW)], True, False),
        ([tool(2, 1, 1, 2, "start"), reviewer(1, 3)], None, None),
        ([tool(2, 1, 1, 2, "start"), reviewer(1, 8)], None, None),
        ([tool(2, 1, 1, 2, "start"), replace(reviewer(1, 8), parent_is_remote=True)], None, None),
        ([span(2, 1, 1, 4), reviewer(2, 3)], None, None),
    ],
    ids=[
        "awaited",
        "collected in the turn",
        "never collected",
        "outliving the turn",
        "remote",
        "without a tool",
    ],
)
def test_without_a_conversation_only_an_answer_within_the_turn_is_not_late(ledger, spans, delivered, late):
    send(ledger, LEAD, *spans)
    assert answers(by_agent(ledger)["reviewer"]) == [(REVIEW, delivered, late)]
    assert answers(by_agent(ledger)["lead"]) == [("It is under way.", True, False)]


def test_a_span_around_the_turns_can_name_the_conversation(ledger):
    second = agent(1, 9, 6, 7, "lead", "Stop.", trace="cd" * 16, **SHOP)
    around = [span(9, None, 0, 9, THREAD, trace=trace) for trace in (TRACE, second.trace_id)]
    send(
        ledger,
        replace(LEAD, parent_id=second.parent_id),
        tool(2, 1, 1, 2, "start"),
        reviewer(1, 8),
        second,
        *around,
    )
    assert answers(by_agent(ledger)["reviewer"]) == [(REVIEW, None, True)]


def test_after_a_handoff_later_turns_may_be_another_agent_s(ledger):
    lead = replace(edited(LEAD, THREAD), parent_id=f"{9:016x}")
    transfer = tool(4, 1, 4, 5, "transfer_to_agent", scope="gcp.vertex.agent")
    spans = [span(9, None, 0, 9), lead, tool(2, 1, 1, 2, "start"), reviewer(1, 8)]
    send(ledger, *spans)
    assert answers(by_agent(ledger)["reviewer"]) == [(REVIEW, None, False)]
    send(ledger, transfer, agent(5, 9, 5, 6, "billing"))
    assert answers(by_agent(ledger)["reviewer"]) == [(REVIEW, None, None)]


def test_the_commands_say_what_is_unknown_and_how_to_supply_it(ledger, cli):
    send(ledger, LEAD, tool(2, 1, 1, 2, "start"), agent(3, 2, 1, 8, "reviewer", None, REVIEW, **SHOP))
    trace, status = cli("trace", TRACE), cli.json("status")["span_gaps"]
    assert trace.stdout.startswith("LATE?") and "Nothing is late" not in trace.stdout
    assert [(gap["service"], gap["tasks"]) for gap in status] == [("shop", 1), ("shop", 1)]
    for setting in ("gen_ai.conversation.id", "ENABLE_SENSITIVE_DATA=true"):
        assert setting in trace.stderr and setting in cli("status").stdout
    assert "1 may be late" in cli("tasks").stdout
    assert "1 result may be late" in cli("tasks", "--late").stderr


def test_structure_only_recording_is_no_fault_of_the_spans(ledger):
    ledger.home.mkdir(exist_ok=True)
    (ledger.home / "settings.toml").write_text("[redaction]\nstructure_only = true\n")
    send(ledger, edited(LEAD, THREAD))
    assert ledger.trace(TRACE).warnings == ()


@pytest.mark.both_databases
def test_a_trace_that_gives_no_event_is_a_warning(cli, tmp_path):
    unknown = {"resource": {"service.name": "shop"}, "scope": "new.framework"}
    setup = span(1, None, 0, 1, {"gen_ai.operation.name": "create_agent"}, trace="1" * 32, **unknown)
    read = [span(1, None, 0, 9, trace="2" * 32, **unknown), chat(2, 1, 1, 2, trace="2" * 32)]
    (tmp_path / "spans.json").write_text(
        as_json(span(1, None, 0, 9, **unknown), span(2, 1, 1, 2), setup, *read)
    )
    assert "shop (new.framework): 2 spans" in on_one_line(cli("import", tmp_path).stderr)
    assert "shop (new.framework): 2 spans" in on_one_line(cli("status").stdout)


def test_javascript_s_rounded_starts_do_not_make_a_turn_overlap_the_next(ledger):
    first = agent(1, None, 0, 1.0007, "lead", "One.", "Done.", THREAD)
    send(ledger, first, agent(2, None, 1, 2.0001, "lead", "Two.", "Done.", THREAD))
    assert [each.late for each in ledger.trace(TRACE).results] == [False, False]


def test_a_coarse_clock_does_not_hide_which_call_collected_an_answer(ledger):
    send(ledger, LEAD, tool(2, 1, 1, 2, "start"), tool(4, 1, 3, 3.999, "wait", REVIEW))
    send(ledger, reviewer(1, 4))
    assert answers(by_agent(ledger)["reviewer"]) == [(REVIEW, True, False)]
