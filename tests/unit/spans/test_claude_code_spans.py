"""Claude Code's own spans, in what its recording lacks."""

from support.spans import TRACE, send, span
from support.traces import answers, calls, said

NOTICE = "<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n</task-notification>"


def own(number, parent, start, end, kind, trace=TRACE, **attributes):
    attributes |= {"span.type": kind, "session.id": "session"}
    return span(
        number, parent, start, end, attributes, trace=trace, scope="com.anthropic.claude_code.tracing"
    )


def test_a_notice_is_no_instruction_and_a_background_answer_can_be_late(ledger):
    send(
        ledger,
        own(1, None, 0, 2, "interaction", user_prompt="Draft it in EUR."),
        own(2, 1, 1, 1.5, "tool", tool_name="Agent", subagent_type="drafter"),
        own(3, 2, 1, 5, "llm_request", agent_id="a1", stop_reason="end_turn"),
        own(1, None, 3, 4, "interaction", "1" * 32, user_prompt="Use CHF."),
        own(1, None, 6, 7, "interaction", "2" * 32, user_prompt=NOTICE),
    )
    top = ledger.trace("session")
    assert said(top) == [("human", "Draft it in EUR."), ("human", "Use CHF.")]
    assert answers(top.children[0]) == [(None, None, True)]


def test_a_call_s_outcome_is_in_the_spans_below_it(ledger, in_every_order):
    tools = [own(n, 1, n, n + 1, "tool", tool_name="Bash") for n in (2, 3, 4)]
    in_every_order(
        [own(1, None, 0, 9, "interaction", user_prompt="<REDACTED>"), *tools],
        [own(5, 2, 2, 3, "tool.execution", success=False), own(6, 4, 4, 5, "tool.execution", success=True)],
        [own(7, 3, 3, 4, "tool.blocked_on_user", decision="reject", source="user_reject")],
    )
    top = ledger.trace("session")
    assert (calls(top), said(top)) == (
        [("Bash", "error"), ("Bash", "denied"), ("Bash", "ok")],
        [(None, None)],
    )
    assert top.tool_calls[1].decided_by == "human"


def test_cached_tokens_are_part_of_the_input(ledger):
    used = {"input_tokens": 3, "cache_read_tokens": 20, "cache_creation_tokens": 100, "output_tokens": 1}
    send(ledger, own(1, None, 0, 9, "interaction"), own(2, 1, 1, 2, "llm_request", **used))
    asked = "SELECT input_tokens, cached_tokens, cache_write_tokens FROM events WHERE kind = 'usage.recorded'"
    assert ledger.connect().sql(asked).fetchall() == [(123, 20, 100)]
