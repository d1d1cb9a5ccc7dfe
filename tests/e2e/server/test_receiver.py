"""The duties of an OTLP/HTTP receiver, and what it does when it cannot keep up."""

import gzip
import json
import secrets
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from ledger.files import locked
from support.events import as_lines, told
from support.server import serving

JSON = {"Content-Type": "application/json"}
PROTOBUF = {"Content-Type": "application/x-protobuf"}


def span(trace, span_id, operation, name, **fields):
    named = "gen_ai.agent.name" if operation == "invoke_agent" else "gen_ai.tool.name"
    attributes = {"gen_ai.operation.name": operation, named: name}
    return {
        "traceId": trace,
        "spanId": f"{span_id:016x}",
        "name": f"{operation} {name}",
        "startTimeUnixNano": str(1_800_000_000 * 10**9 + span_id),
        "endTimeUnixNano": 1_800_000_001 * 10**9,
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        **fields,
    }


def agent(trace, name):
    return span(trace, 1, "invoke_agent", name)


def call(trace, number):
    return span(trace, 2 + number, "execute_tool", "grep", parentSpanId=f"{1:016x}")


def body_of(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


def calls_of(server, name):
    (task,) = server.get(f"/api/v1/tasks?agent={name}").json()
    return [each["tool"] for each in server.get(f"/api/v1/trace/{task['task']}").json()["tool_calls"]]


@pytest.mark.parametrize("compression", Compression)
def test_the_official_exporter_is_understood(server, compression):
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", compression=compression)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    start = provider.get_tracer("an-application").start_as_current_span
    name = f"agent-{compression.value}"
    with (
        start("run", attributes={"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}),
        start("call", attributes={"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "grep"}),
    ):
        pass
    provider.shutdown()
    assert calls_of(server, name) == ["grep"]


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_json_may_come_chunked_and_in_several_members(server, encoding, pack):
    trace = secrets.token_hex(16).upper()
    body = body_of(agent(trace, encoding), call(trace, 0))
    packed = pack(body[:50]) + pack(body[50:])
    chunks = (packed[start : start + 7] for start in range(0, len(packed), 7))
    headers = {"Content-Type": "Application/JSON; charset=utf-8", "Content-Encoding": encoding}
    answer = server.post("/v1/traces", chunks, headers=headers)
    assert (answer.json(), answer.request.headers["Transfer-Encoding"]) == ({}, "chunked")
    assert calls_of(server, encoding) == ["grep"]


@pytest.mark.parametrize(("headers", "body"), [(PROTOBUF, b""), (JSON, b"{}")])
def test_an_empty_request_succeeds_in_its_own_encoding(server, headers, body):
    answer = server.post("/v1/traces", body, headers=headers)
    assert (answer.status_code, answer.content) == (200, body)
    assert answer.headers["Content-Type"] == headers["Content-Type"]


def test_a_bad_span_costs_only_itself(server):
    trace = secrets.token_hex(16)
    body = body_of(agent(trace, "partly"), call("c2hvcnQ=", 0), call(trace, 1))
    partial = server.post("/v1/traces", body, headers=JSON).json()["partialSuccess"]
    assert (partial["rejectedSpans"], "trace" in partial["errorMessage"]) == ("1", True)
    assert calls_of(server, "partly") == ["grep"]


@pytest.mark.parametrize(
    ("encoding", "body", "status", "cause"),
    [
        ("", b"\xff\xff", 400, "protobuf"),
        ("", bytes(2**20 + 1), 413, "limit of 1 MiB"),
        ("gzip", gzip.compress(bytes(2**24)), 413, "limit of 1 MiB"),
        ("deflate", zlib.compress(bytes(2**24)), 413, "limit of 1 MiB"),
        ("gzip", gzip.compress(b"")[:-1], 400, "cut short"),
        ("gzip", b"plain", 400, "not valid gzip"),
        ("zstd", zstandard.compress(bytes(2**28)), 413, "limit of 1 MiB"),
        ("zstd", zstandard.compress(bytes(999))[:-1], 400, "cut short"),
        ("zstd", b"plain text", 400, "not valid zstd"),
        ("br", b"", 415, "use gzip"),
    ],
    ids=range(10),
)
def test_a_refusal_is_a_status_message(server, encoding, body, status, cause):
    answer = server.post("/v1/traces", body, headers=PROTOBUF | {"Content-Encoding": encoding})
    assert answer.status_code == status
    assert cause in Status.FromString(answer.content).message


def protobuf_of(*spans):
    request = {"resource_spans": [{"scope_spans": [{"spans": spans}]}]}
    return ExportTraceServiceRequest(**request).SerializeToString()


def test_a_small_body_of_very_many_fields_is_refused_before_it_is_decoded(server):
    many = [{}] * 40_000
    for path, body, headers in [
        ("/v1/traces", protobuf_of(*many), PROTOBUF),
        ("/v1/traces", protobuf_of({"name": "a", "start_time_unix_nano": 1, "events": many}), PROTOBUF),
        ("/v1/traces", body_of(*many), JSON),
        ("/api/v1/events", json.dumps(many), JSON),
    ]:
        answer = server.post(path, body, headers=headers)
        assert (answer.status_code, b"32,768 fields" in answer.content) == (413, True)


def test_text_that_looks_like_many_fields_is_one(server):
    text = '{},"\\[\x12\0' * 40_000
    in_protobuf = protobuf_of({"trace_id": b"t" * 16, "span_id": b"s" * 8, "name": text})
    assert server.post("/v1/traces", in_protobuf, headers=PROTOBUF).content == b""
    assert (
        server.post("/v1/traces", body_of(agent("7" * 32, "a") | {"name": text}), headers=JSON).json() == {}
    )


def test_other_signals_and_types_are_refused(server):
    assert server.post("/v1development/profiles", b"{}", headers=JSON).status_code == 404
    assert server.post("/v1/traces", b"{}", headers={"Content-Type": "text/plain"}).status_code == 415


@pytest.mark.parametrize("signal", ["logs", "metrics"])
def test_an_application_s_own_logs_and_metrics_are_accepted_and_not_stored(server, module_cli, signal):
    record = {"body": {"stringValue": "Listening."}, "timeUnixNano": "1"}
    body = {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}], "resourceMetrics": [{}]}
    before = module_cli.json("status")["entries"]
    assert server.post(f"/v1/{signal}", json.dumps(body), headers=JSON).json() == {}
    assert module_cli.json("status")["entries"] == before


def test_a_message_that_names_no_span_is_refused(server):
    record = {"eventName": "gen_ai.user.message", "body": {"stringValue": "Go."}}
    body = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})
    partial = server.post("/v1/logs", body, headers=JSON).json()["partialSuccess"]
    assert (partial["rejectedLogRecords"], "names no span" in partial["errorMessage"]) == ("1", True)


def test_a_blocked_log_gives_503_and_stores_nothing_later(server):
    def post(padding):
        return server.post("/api/v1/events", as_lines([told("blocked")]) + " " * padding)

    assert server.post("/api/v1/events", as_lines([told("before")])).status_code == 200
    with locked(server.home / "lock"), ThreadPoolExecutor(4) as pool:
        answers = pool.map(post, [900_000] * 4)
        assert server.get("/api/v1/trace/before").status_code == 200
        answers = list(answers)
    assert {(each.status_code, each.headers["Retry-After"]) for each in answers} == {(503, "1")}
    # Two bodies fill the budget. The others are turned away without being held.
    causes = {each.json()["error"].partition(".")[0] for each in answers}
    assert causes == {"the ledger is busy", "too much is waiting to be stored"}
    assert server.post("/api/v1/events", as_lines([told("after")]) + " " * 900_000).status_code == 200
    assert server.get("/api/v1/trace/blocked").status_code == 404


def test_what_was_acknowledged_survives_a_kill(cli, ledger):
    whole, orphaned = secrets.token_hex(16), secrets.token_hex(16)
    with serving(cli) as server:
        server.post("/v1/traces", body_of(agent(whole, "whole")), headers=JSON).raise_for_status()
        for first in range(0, 200, 50):
            calls = (call(trace, first + number) for trace in (whole, orphaned) for number in range(50))
            assert server.post("/v1/traces", body_of(*calls), headers=JSON).json() == {}
        server.kill()
    with serving(cli) as server:
        server.post("/v1/traces", body_of(agent(orphaned, "orphaned")), headers=JSON).raise_for_status()
        assert calls_of(server, "whole") == calls_of(server, "orphaned") == ["grep"] * 200
    assert cli.json("verify")["intact"]
