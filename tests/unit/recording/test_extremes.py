import pytest

from ledger import Envelope, InvalidEvent
from ledger.limits import MAX_DELEGATION_DEPTH, MAX_EVENT_BYTES, MAX_NESTING
from support.events import answered, append, delegation, event, told

ODD_TEXT = "NUL \0, lone \ud83d, separator \u2028, é😀"
ODD_VALUE = {ODD_TEXT: [ODD_TEXT, 2**64 + 1, -(2**70), 0.1, None, True]}


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


def chain(depth):
    return [told("t0"), *(each for n in range(depth) for each in delegation(f"t{n}", f"t{n + 1}"))]


def test_odd_text_and_numbers_come_back_whole(ledger, cli):
    lead = ledger.task("lead", ODD_TEXT, project=ODD_TEXT)
    with lead.tool("odd", ODD_VALUE) as call:
        call.output = {"big": 2**64 + 1}
    lead.finish(Envelope(assessment=ODD_TEXT, findings=[ODD_TEXT]))

    traced = cli.json("trace", lead.id)
    (call,), (result,) = traced["tool_calls"], traced["results"]
    assert (call["arguments"], call["output"]) == (ODD_VALUE, {"big": 2**64 + 1})
    assert (
        result["text"] == result["envelope"]["findings"][0] == result["chain"][0]["instructions"] == ODD_TEXT
    )
    assert traced["project"] == ODD_TEXT
    assert ledger.tasks()[0].instructions == ODD_TEXT.replace("\ud83d", r"\ud83d")


def test_a_6_mb_result_comes_back_whole_from_either_way_in(ledger):
    output = ODD_TEXT * 200_000
    assert len(output) >= 6_000_000
    lead = ledger.task("lead", "Work.")
    with lead.tool("cat") as call:
        call.output = output
    called = event("tool.called", lead.id, id="c", tool="cat")
    append(ledger, called, event("tool.returned", lead.id, call="c", outcome="ok", output=output))
    for call in ledger.trace(lead).tool_calls:
        assert call.output == ledger.entry(call.returned_position)["payload"]["output"] == output


def test_5000_calls_come_back_in_order(ledger):
    append(ledger, *(event("tool.called", "top", tool="count", arguments=number) for number in range(5000)))
    assert [call.arguments for call in ledger.trace("top").tool_calls] == list(range(5000))


def test_a_chain_as_deep_as_the_limit_is_traced_and_one_more_is_refused(ledger, cli):
    deepest = f"t{MAX_DELEGATION_DEPTH}"
    append(ledger, *chain(MAX_DELEGATION_DEPTH), told("t0"), answered(deepest))
    (answer,) = ledger.trace(deepest).results
    assert answer.late and [link.task for link in answer.chain] == [f"t{n}" for n in range(1000, -1, -1)]
    assert cli("trace", "t0", "--json").stdout.count('"children": [') == MAX_DELEGATION_DEPTH + 1
    with pytest.raises(InvalidEvent, match="line 1: child: delegations nest at most 1000 deep"):
        append(ledger, *delegation(deepest, "deeper"))


def test_a_tree_200_deep_prints_as_json_and_as_text(ledger, cli):
    append(ledger, *chain(200), *delegation("t0", "last"), told("t0"), answered("t200"))
    traced = top = cli.json("trace", "t0")
    for _ in range(200):
        traced = traced["children"][0]
    assert (len(traced["results"][0]["chain"]), top["children"][1]["task"]) == (201, "last")
    assert "171 more tasks; --full shows them" in cli("trace", "t0").stdout


def test_nesting_up_to_the_limit_comes_back_and_beyond_is_refused(ledger, cli):
    lead = ledger.task("lead", "Work.")
    with lead.tool("deep", nested(MAX_NESTING)):
        pass
    assert cli.json("trace", lead.id)["tool_calls"][0]["arguments"] == nested(MAX_NESTING)
    with (
        pytest.raises(InvalidEvent, match="nested more than 250 levels"),
        lead.tool("deep", nested(MAX_NESTING + 1)),
    ):
        pass


def test_an_output_over_the_limit_is_refused_and_the_call_still_ends(ledger):
    lead = ledger.task("lead", "Work.")
    with pytest.raises(InvalidEvent, match="limit of 64 MiB"), lead.tool("huge") as call:
        call.output = ["x" * MAX_EVENT_BYTES]
    (call,) = ledger.trace(lead).tool_calls
    assert (call.outcome, call.output) == ("ok", None) and "not recorded" in call.error
