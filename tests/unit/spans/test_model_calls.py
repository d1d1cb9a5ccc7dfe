"""What model calls show of an agent's brief and answer, wherever their content is."""

import pytest

from ledger.sources.otlp.span import SpanEvent
from support.spans import agent, by_agent, chat, log_records, logged, said, send, span, stored_bytes, tool
from support.traces import answers
from support.traces import said as revisions

STOP = {"gen_ai.response.finish_reasons": ["stop"]}
LEAD = agent(1, None, 0, 9, "lead", more={"gen_ai.conversation.id": "thread"})
DETAILS = "gen_ai.client.inference.operation.details"
MESSAGES = {
    "gen_ai.input.messages": said("user", "Count."),
    "gen_ai.output.messages": said("assistant", "Four."),
}
GENERATIONS = {
    "current": [(DETAILS, MESSAGES)],
    "earlier": [
        ("gen_ai.system.message", {"content": "Be exact."}),
        ("gen_ai.user.message", {"content": "Count."}),
        ("gen_ai.choice", {"finish_reason": "stop", "message": {"content": "Four."}}),
    ],
}


def tokens(ledger):
    return ledger.connect().sql("SELECT sum(input_tokens) FROM timeline").fetchall()[0][0]


@pytest.mark.parametrize("generation", GENERATIONS)
def test_content_in_span_events_is_read(ledger, generation):
    send(ledger, LEAD, chat(2, 1, 1, 2, events=tuple(SpanEvent(*each) for each in GENERATIONS[generation])))
    lead = by_agent(ledger)["lead"]
    assert (revisions(lead), answers(lead)) == ([("human", "Count.")], [("Four.", True, False)])


@pytest.mark.parametrize("generation", GENERATIONS)
def test_content_in_log_records_is_read_whenever_they_come(ledger, in_every_order, generation):
    in_every_order([LEAD], [chat(2, 1, 1, 2, more=STOP)], [logged(2, *GENERATIONS[generation])])
    lead = by_agent(ledger)["lead"]
    assert (revisions(lead), answers(lead)) == ([("human", "Count.")], [("Four.", True, False)])
    assert lead.warnings == ()


def test_content_in_flattened_attributes_is_read(ledger):
    flattened = {
        "llm.request.type": "chat",
        "llm.request.functions.0.name": "count",
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": "Count.",
        "gen_ai.completion.0.role": "assistant",
        "gen_ai.completion.0.content": "Four.",
        "gen_ai.usage.prompt_tokens": 5,
    }
    send(ledger, LEAD, span(2, 1, 1, 2, flattened))
    lead = by_agent(ledger)["lead"]
    assert (revisions(lead), answers(lead)) == ([("human", "Count.")], [("Four.", True, False)])
    assert (lead.authority.effective.tools, tokens(ledger)) == (("count",), 5)


def test_a_call_s_messages_may_be_split_over_two_requests(ledger, in_every_order):
    history = logged(4, ("gen_ai.user.message", {"content": "Hello."}))
    rest = logged(4, ("gen_ai.assistant.message", {"content": "Hi."}), *GENERATIONS["earlier"][1:], first=1)
    spans = [LEAD, tool(2, 1, 1, 8, "ask"), agent(3, 2, 2, 7, "child"), chat(4, 3, 3, 4, more=STOP)]
    in_every_order(spans, [history], [rest])
    child = by_agent(ledger)["child"]
    assert (revisions(child), child.context.choice) == ([("agent", "Count.")], "unknown")


def test_log_records_that_repeat_their_span_add_nothing(ledger):
    send(ledger, LEAD, chat(2, 1, 1, 2, "Count.", "Four."))
    assert send(ledger, logged(2, *GENERATIONS["earlier"])).added == []


def test_files_of_log_records_are_imported(ledger, tmp_path):
    (tmp_path / "1.pb").write_bytes(log_records(2, ("boot", {}), *GENERATIONS["current"]).SerializeToString())
    send(ledger, LEAD, chat(2, 1, 1, 2))
    summary = ledger.import_logs(tmp_path)
    assert (summary.problems, summary.skipped) == ([], {"log records without a model's messages": 1})
    assert revisions(by_agent(ledger)["lead"]) == [("human", "Count.")]


@pytest.mark.parametrize("spans", [[], [LEAD, chat(2, 1, 1, 2)]], ids=["waiting", "resolved"])
def test_erasure_reaches_log_records(ledger, spans):
    send(ledger, *spans, logged(2, ("gen_ai.user.message", {"content": "My passport is in the fridge."})))
    assert b"in the fridge" in stored_bytes(ledger)
    ledger.erase(matching="in the fridge", reason="It is private.")
    assert b"in the fridge" not in stored_bytes(ledger)
    assert ledger.verify().intact


def test_the_first_call_gives_the_brief(ledger, in_every_order):
    in_every_order([LEAD], [chat(2, 1, 1, 2, "Count.")], [chat(3, 1, 3, 4, "Check the result.")])
    assert revisions(by_agent(ledger)["lead"]) == [("human", "Count.")]


def test_without_content_only_the_last_act_can_be_an_answer(ledger, in_every_order):
    in_every_order(
        [LEAD, chat(2, 1, 1, 2, more=STOP)], [tool(3, 1, 3, 4, "read")], [chat(4, 1, 5, 6, more=STOP)]
    )
    assert [each.time.second % 10 for each in by_agent(ledger)["lead"].results] == [6]


@pytest.mark.parametrize(
    "last",
    [
        tool(3, 1, 3, 4, "read"),
        chat(3, 1, 3, 4),
        chat(3, 1, 3, 4, more={"gen_ai.response.finish_reasons": ["tool_calls"]}),
        chat(3, 1, 3, 4, more=STOP, status="error"),
    ],
    ids=["a tool", "no reason", "tool calls", "a failure"],
)
def test_no_answer_is_made_up(ledger, last):
    send(ledger, LEAD, chat(2, 1, 1, 2, more=STOP), last)
    assert by_agent(ledger)["lead"].results == ()


@pytest.mark.parametrize("outer", ["all", "nothing"])
def test_a_call_that_two_instrumentations_record_counts_once(ledger, in_every_order, outer):
    whole = {"brief": "Count.", "reply": "Four.", "more": STOP | {"gen_ai.usage.input_tokens": 5}}
    first = chat(2, 1, 1, 4, **whole if outer == "all" else {"more": STOP})
    in_every_order([LEAD, first], [span(3, 2, 1, 4)], [chat(4, 3, 2, 3, **whole)])
    lead = by_agent(ledger)["lead"]
    assert (revisions(lead), answers(lead), tokens(ledger)) == (
        [("human", "Count.")],
        [("Four.", True, False)],
        5,
    )


def test_a_tool_that_a_model_call_runs_has_calls_of_its_own(ledger):
    used = {"gen_ai.usage.input_tokens": 5}
    send(
        ledger,
        LEAD,
        chat(2, 1, 1, 8, more=used),
        tool(3, 2, 2, 7, "sum_up"),
        chat(4, 3, 3, 4, "A", "B", used),
    )
    assert (tokens(ledger), by_agent(ledger)["lead"].results) == (10, ())


def test_each_count_of_tokens_comes_from_the_span_that_has_it(ledger):
    output = {"gen_ai.usage.output_tokens": 2}
    send(
        ledger,
        LEAD,
        chat(2, 1, 1, 4, more=output),
        chat(3, 2, 2, 3, more=output | {"gen_ai.usage.input_tokens": 5}),
    )
    assert ledger.connect().sql("SELECT sum(input_tokens), sum(output_tokens) FROM events").fetchall() == [
        (5, 2)
    ]


def test_log_records_below_no_model_call_stand_for_one(ledger):
    send(ledger, LEAD, logged(1, *GENERATIONS["earlier"]))
    lead = by_agent(ledger)["lead"]
    assert (revisions(lead), answers(lead)) == ([("human", "Count.")], [("Four.", True, False)])


def test_log_records_whose_span_never_comes_are_recorded_as_incomplete(ledger):
    send(ledger, logged(7, *GENERATIONS["earlier"]))
    ledger.import_logs(settle=True)
    (task,) = by_agent(ledger).values()
    assert (revisions(task), "missing or faulty" in task.warnings[0]) == ([(None, "Count.")], True)


def test_erased_log_records_do_not_come_back_in_other_batches(ledger):
    send(ledger, LEAD, chat(2, 1, 1, 2), logged(2, *GENERATIONS["earlier"]))
    ledger.erase(by_agent(ledger)["lead"].task, reason="It is private.")
    send(ledger, logged(2, *GENERATIONS["earlier"][:2]))
    assert b"Be exact." not in stored_bytes(ledger)


@pytest.mark.parametrize("name", ["cache_write.input_tokens", "cache_creation.input_tokens"])
def test_cache_writes_are_read(ledger, name):
    send(ledger, LEAD, chat(2, 1, 1, 2, more={"gen_ai.usage.input_tokens": 9, f"gen_ai.usage.{name}": 7}))
    asked = "SELECT input_tokens, cache_write_tokens FROM events WHERE kind = 'usage.recorded'"
    assert ledger.connect().sql(asked).fetchall() == [(9, 7)]
