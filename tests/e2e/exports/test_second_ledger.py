"""An export, read into another ledger, tells the same story."""

import io
import json
from dataclasses import replace
from random import Random

import pytest

from ledger import InvalidEvent
from ledger.chain.scope import Scope
from ledger.exports.jsonl import write_jsonl
from ledger.exports.selection import Selection
from ledger.ingest.spans.receiving import receive
from ledger.sources.otlp import own
from ledger.sources.otlp.span import Span
from support.collectors import facts
from support.events import append
from support.server import serving
from support.worlds import World


def size(ledger):
    return Selection(ledger._log, Scope()).end


def receive_twice_in_disorder(ledger, spans):
    spans = Random(0).sample(spans * 2, 2 * len(spans))
    for start in range(0, len(spans), 200):
        assert receive(ledger._log, spans[start : start + 200], writer="otlp").refusals == []


def as_lines(ledger, *, content=True, **scope):
    lines = io.BytesIO()
    write_jsonl(Selection(ledger._log, Scope(**scope)), lines, content=content)
    return io.BytesIO(lines.getvalue())


@pytest.mark.parametrize("content", [False, True])
@pytest.mark.parametrize("source", ["demo", "corpus"])
def test_spans_give_the_same_chains_and_add_nothing_to_their_own_ledger(
    request, source, content, collector, second
):
    first = request.getfixturevalue(source)
    collector.take(first, content=content)
    spans = collector.spans
    receive_twice_in_disorder(second, spans)
    assert facts(second, content=content) == facts(first, content=content)
    before = size(first)
    assert receive(first._log, spans, writer="otlp").refusals == []
    assert size(first) == before


def test_spans_sent_while_events_arrive_in_disorder_give_the_same_chains(ledger, collector, second):
    random = Random(1)
    events = World(random, "skewed").events
    random.shuffle(events)
    for third in range(3):
        append(ledger, *events[third::3])
        collector.take(ledger)
    assert len({span.span_id for span in collector.spans}) == len(collector.spans)
    receive_twice_in_disorder(second, collector.spans)
    assert facts(second, content=False) == facts(ledger, content=False)


def test_a_copy_that_says_something_else_is_recorded_as_a_change(ledger, collector):
    ledger.task("lead", "Commas.")
    collector.take(ledger, content=True)
    [span] = collector.named("task.revised lead")
    edited = replace(span, attributes={own.EVENTS: span.attributes[own.EVENTS].replace("Commas", "Tabs")})
    added = receive(ledger._log, [edited], writer="otlp").added
    assert [event.kind for event in added] == ["source.changed"]


def test_the_command_exports_into_a_served_ledger(cli, ledger, demo):
    with serving(cli) as server:
        cli("export", "otlp", "--content", "--endpoint", server.url, "--home", demo.home)
    assert facts(ledger, content=True) == facts(demo, content=True)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ('[{"kind": "task.sta', "cut it short"),
        ("{}", "should be a list"),
        ('[{"kind": "task.started", "task": "a"}]', r"\[0\]: id: is missing"),
        ('[{"kind": "content.erased"}]', "only for the ledger itself"),
    ],
)
def test_a_damaged_span_of_ours_is_refused_with_its_cause(events, cause):
    with pytest.raises(InvalidEvent, match=cause):
        own.events_of(Span("1" * 32, "1" * 16, attributes={own.EVENTS: events}))


@pytest.mark.parametrize("source", ["demo", "corpus"])
def test_json_lines_give_the_same_traces(request, source, second):
    first = request.getfixturevalue(source)
    second.append(as_lines(first))
    assert facts(second, content=True) == facts(first, content=True)
    assert not any(appended.new for appended in first.append(as_lines(first)))


def test_one_task_comes_with_what_its_chain_needs_and_without_its_siblings(demo, second):
    [tester] = demo.tasks(agent="tester")
    second.append(as_lines(demo, task=tester.task[:8]))
    assert [task.agent for task in second.tasks()] == ["lead", "tester"]
    [answer] = second.trace(tester.task).results
    assert (answer.late, answer.delivered, answer.verdict) == (True, True, "superseded")
    assert answer.chain[1].instructions == "Review the parser. The input is comma-separated."


def test_erased_content_stays_out_and_the_command_says_so(cli, ledger, second, tmp_path):
    lead = ledger.task("lead", "private")
    lead.evidence("private")
    append(ledger, {"kind": "result.returned", "task": lead.id, "complete": None, "time": None})
    cli("erase", lead.id, "--reason", "Asked.", "--yes")
    said = cli("export", "jsonl", "-o", tmp_path / "out.jsonl").stderr
    assert "The content of 2 was erased" in said
    assert "1 content.erased, 1 evidence.kept" in said
    lines = (tmp_path / "out.jsonl").read_bytes()
    assert b"private" not in lines
    assert json.loads(lines.splitlines()[-1]).items() >= {"complete": None, "time": None}.items()
    second.append(io.BytesIO(lines))
    assert second.trace(lead.id).revisions[0].instructions_state == "not_captured"


def test_an_export_cannot_replace_the_log(cli, ledger):
    ledger.task("lead", "Work.")
    assert "own files" in " ".join(
        cli("export", "jsonl", "-o", ledger.home / "ledger.db", status=2).stderr.split()
    )
