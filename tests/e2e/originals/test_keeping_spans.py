"""Spans are kept as they arrived, also those that gave no event."""

import json

import pytest

from ledger.ingest.originals.restoring import kept_traces
from ledger.ingest.originals.showing import original_of
from support.originals import chunks, everything, position_of
from support.spans import agent, edited, recorded, send, span, tool

SPANS = [
    agent(1, None, 0, 9, "lead", "Go.", "Gone."),
    tool(2, 1, 1, 2, "read", "The text."),
    span(3, 1, 2, 3, {"n": 1, "x": 0.5, "raw": {"base64": "AAE="}, "map": {"a": [True, None]}}, name="GET /"),
]


def kept(ledger, task=None):
    return [each for batch in kept_traces(ledger._log, task) for each in batch.spans]


@pytest.mark.both_databases
def test_spans_come_back_as_they_arrived_and_once(ledger, cli):
    for batch in (SPANS[1:], SPANS[1:], SPANS, SPANS):
        send(ledger, *batch)
    assert kept(ledger) == kept(ledger, ledger.tasks()[0].task) == [*SPANS[1:], SPANS[0]]
    assert kept(ledger, "another") == []
    cli("verify")


@pytest.mark.parametrize(
    "scenario", ["pydantic-ai-delegation", "openai-agents-openinference", "js-native-json"]
)
def test_real_spans_come_back_and_each_entry_leads_to_one(ledger, shared, scenario):
    spans = recorded(shared, scenario)
    size = len(send(ledger, *spans).added)
    by_id = {each.span_id: vars(each) for each in spans}
    assert {each.span_id: vars(each) for each in kept(ledger)} == by_id
    assert {original_of(ledger._log, position).state for position in range(size)} == {"kept"}
    before = len(chunks(ledger))
    assert (send(ledger, *kept(ledger)).added, len(chunks(ledger))) == ([], before)


def test_show_prints_the_version_that_gave_the_entry(ledger, cli):
    send(ledger, *SPANS)
    send(ledger, edited(SPANS[1], {"gen_ai.tool.call.result": "Another text."}))
    shown = cli("show", position_of(ledger, "tool.returned"), "--original").stdout
    (found,) = json.loads(shown)["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert found["spanId"] == SPANS[1].span_id and "The text." in shown
    assert "Another text." in cli("show", position_of(ledger, "source.changed"), "--original").stdout


def test_an_attribute_is_redacted_by_its_name(ledger):
    send(ledger, span(1, None, 0, 1, {"db.password": "tulip-garden"}, resource={"api_key": "rose-garden"}))
    assert b"-garden" not in everything(ledger)
    assert next(kept_traces(ledger._log)).altered == {SPANS[0].span_id}


@pytest.mark.parametrize("text", ["[originals]\nkeep = false", "[redaction]\nstructure_only = true"])
def test_a_setting_keeps_none(ledger, settings, text):
    settings(text)
    send(ledger, *SPANS)
    assert chunks(ledger) == []


def test_spans_that_came_while_only_structure_was_recorded_are_not_kept_later(ledger, settings):
    for text in ("[redaction]\nstructure_only = true", ""):
        settings(text)
        send(ledger, *SPANS)
    assert chunks(ledger) == []
