"""What a tracing back end is sent."""

import io
import json
from datetime import UTC, datetime

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from ledger import Authority, Context
from ledger.chain.scope import Scope
from ledger.exports.jsonl import write_jsonl
from ledger.exports.otlp.file import write_otlp
from ledger.exports.prov import write_prov
from ledger.exports.selection import Selection
from ledger.sources.otlp.wire import decode
from support.collectors import over_grpc, over_http
from support.events import append


def test_tasks_and_calls_are_nested_genai_spans_with_their_own_times(demo, collector):
    collector.take(demo)
    [lead], [reviewer] = collector.named("invoke_agent lead"), collector.named("invoke_agent reviewer")
    [call] = collector.named("execute_tool try_parser")
    assert (lead.parent_id, reviewer.parent_id, call.parent_id) == (None, lead.span_id, reviewer.span_id)
    assert {span.trace_id for span in collector.spans} == {lead.trace_id}
    assert reviewer.start == demo.trace(reviewer.attributes["ledger.task"]).started_at
    assert lead.start < reviewer.start < call.start < call.end < reviewer.end < lead.end
    assert call.attributes["gen_ai.operation.name"] == "execute_tool"
    assert (
        reviewer.attributes.items()
        >= {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": "reviewer",
            "ledger.context.choice": "fresh",
            "ledger.authority.effects": ["read"],
            "ledger.revision": 1,
            "ledger.parent.revision": 1,
            "ledger.parent.revision_in_force": 2,
            "ledger.late": True,
        }.items()
    )
    assert collector.named("result.reconciled tester")[0].attributes["ledger.verdict"] == "superseded"


def test_a_late_result_links_to_its_revision_and_to_the_one_in_force(demo, collector):
    collector.take(demo)
    first, newer = collector.named("task.revised lead")
    for name in ("result.returned reviewer", "result.late reviewer", "invoke_agent reviewer"):
        links = {link.attributes["ledger.link"]: link.span_id for link in collector.named(name)[0].links}
        assert links == {"produced_under": first.span_id, "in_force": newer.span_id}


def test_http_grpc_and_a_file_get_the_same_spans(demo, collector):
    file = io.BytesIO()
    write_otlp(Selection(demo._log, Scope()), file, content=True)
    with over_grpc() as other:
        other.take(demo, content=True)
    collector.take(demo, content=True)
    [scope] = ExportTraceServiceRequest.FromString(other.bodies[0]).resource_spans[0].scope_spans
    assert len(scope.spans) == len(collector.spans) > 10
    assert other.spans == collector.spans == decode(file.getvalue(), is_json=True).spans


def test_every_parent_and_link_of_real_sessions_is_there(corpus, collector):
    collector.take(corpus)
    spans = collector.spans
    known = {(span.trace_id, span.span_id) for span in spans}
    assert len(known) == len(spans)
    assert {(span.trace_id, span.parent_id) for span in spans if span.parent_id} <= known
    assert {(link.trace_id, link.span_id) for span in spans for link in span.links} <= known
    roots = [span.trace_id for span in spans if not span.parent_id]
    assert len(roots) == len(set(roots))
    assert all(0 < span.start_ns <= span.end_ns for span in spans)


@pytest.mark.parametrize("write", [write_otlp, write_prov, write_jsonl])
def test_no_recorded_text_leaves_without_content(ledger, write):
    boundary = Authority(read_paths=["private-1"], write_paths=["private-2"])
    lead = ledger.task("lead", "private-3", authority=boundary, label="private-4", project="private-5")
    context = Context(choice="fresh", documents=["private-6"])
    child = lead.spawn("child", "private-7", context=context, purpose="private-8")
    with child.tool("read", {"path": "private-9"}, targets=["private-a"]) as call:
        call.error = "private-b"
    ledger.reconcile(child.finish("private-c"), "applicable", reason="private-d", person="private-e")
    lead.end("failed", "private-f")
    without, whole = io.BytesIO(), io.BytesIO()
    write(Selection(ledger._log, Scope()), without, content=False)
    write(Selection(ledger._log, Scope()), whole, content=True)
    assert b"private" not in without.getvalue()
    assert all(f"private-{mark}".encode() in whole.getvalue() for mark in "123479acde")


def test_content_and_failures_follow_the_conventions(ledger, collector):
    with ledger.task("lead", "Half \ud83d") as lead:
        with lead.tool("bash", {"command": "rm"}) as call:
            call.deny("Not here \ud83d")
        lead.usage(input_tokens=5, output_tokens=2)
        lead.finish("Done.")
    collector.take(ledger, content=True)
    [turn], [call] = collector.named("invoke_agent lead"), collector.named("execute_tool bash")
    assert json.loads(turn.attributes["gen_ai.input.messages"]) == [
        {"role": "user", "parts": [{"type": "text", "content": "Half \ud83d"}]}
    ]
    assert turn.attributes["gen_ai.usage.input_tokens"] == 5
    assert json.loads(call.attributes["gen_ai.tool.call.arguments"]) == {"command": "rm"}
    assert (call.status, call.status_message) == ("error", r"Not here \ud83d")
    assert call.attributes["error.type"] == "denied"


def test_content_too_large_for_grpc_is_left_out_and_counted(ledger):
    ledger.task("lead", "long text " * 500_000).finish("Done.")
    with over_grpc() as collector:
        assert collector.take(ledger, content=True).oversized == 1
    assert collector.named("task.revised lead")[0].attributes["ledger.content_left_out"] == 1


def test_scraps_of_tasks_are_exported_as_what_they_are(ledger, collector):
    append(
        ledger,
        {"kind": "task.started", "task": "orphan", "agent": "orphan", "parent": "missing", "time": None},
        {"kind": "task.spawned", "task": "orphan", "child": "silent", "agent": "silent"},
        {
            "kind": "tool.returned",
            "task": "orphan",
            "call": "lost",
            "outcome": None,
            "time": "1901-01-01T00:00Z",
        },
    )
    assert collector.take(ledger, until=datetime(1800, 1, 1, tzinfo=UTC)).spans == 0
    assert collector.take(ledger).unfinished == 3
    assert collector.named("invoke_agent silent")[0].attributes["ledger.status"] == "unknown"
    assert collector.named("invoke_agent orphan")[0].attributes["ledger.time.estimated"] is True
    assert len(collector.named("tool.returned orphan")) == 1


def test_families_may_be_read_in_any_number_of_batches(corpus, collector, monkeypatch):
    collector.take(corpus, runtime="vibe")
    monkeypatch.setattr("ledger.exports.selection.ENTRIES_AT_ONCE", 300)
    with over_http() as other:
        other.take(corpus, runtime="vibe")
    assert {span.span_id: span for span in other.spans} == {span.span_id: span for span in collector.spans}
    assert {span.resource["service.name"] for span in other.spans} == {"vibe"}
