"""OTLP over gRPC, with the official exporters, and with the same guarantees as over HTTP."""

import secrets
import socket
from contextlib import suppress

import grpc
import pytest
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2_grpc import LogsServiceStub
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2_grpc import MetricsServiceStub
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from ledger.files import locked
from support.server import serving
from support.spans import agent, as_protobuf, by_agent, chat, log_records, span
from support.traces import said


def export(address, request, stub=TraceServiceStub, token=None, **options):
    metadata = [("authorization", f"Bearer {token}")] if token else []
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        return stub(channel).Export(request, metadata=metadata, timeout=60, **options)


def refusal(*arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        export(*arguments, **options)
    return raised.value.code().name


def run_of(name):
    return as_protobuf(agent(1, None, 0, 9, name, "Go.", trace=secrets.token_hex(16)))


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_the_official_exporter_is_understood(server, compression):
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"http://{server.grpc_address}", compression=compression)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": compression.name}
    provider.get_tracer("an-application").start_span("run", attributes=attributes).end()
    provider.shutdown()
    assert len(server.get(f"/api/v1/tasks?agent={compression.name}").json()) == 1


def test_a_bad_span_is_a_partial_success(server):
    request = run_of("partly")
    request.resource_spans[0].scope_spans[0].spans.add(name="no ids")
    assert export(server.grpc_address, request).partial_success.rejected_spans == 1
    assert len(server.get("/api/v1/tasks?agent=partly").json()) == 1


@pytest.mark.parametrize("spans", [[{"name": "a" * 2**21}], [{}] * 40_000], ids=["bytes", "fields"])
def test_the_limits_hold_after_decompression(server, spans):
    request = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": spans}]}])
    assert refusal(server.grpc_address, request, compression=grpc.Compression.Gzip) == "RESOURCE_EXHAUSTED"


def test_a_call_that_ends_just_before_its_reply_leaves_no_traceback(cli):
    with serving(cli, "--grpc-port", 0) as server:
        for attempt in range(400):
            with grpc.insecure_channel(server.grpc_address) as channel, suppress(grpc.RpcError):
                TraceServiceStub(channel).Export(
                    ExportTraceServiceRequest(), timeout=(8 + attempt % 40) / 8000
                )
        export(server.grpc_address, run_of("after"))
        assert len(server.get("/api/v1/tasks?agent=after").json()) == 1


def test_a_body_that_is_no_request_is_an_invalid_argument(server):
    with grpc.insecure_channel(server.grpc_address) as channel, pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")(b"\xff\xff")
    assert (raised.value.code().name, "protobuf" in raised.value.details()) == ("INVALID_ARGUMENT", True)


def test_a_blocked_log_asks_the_exporter_to_try_again(server):
    with locked(server.home / "lock"):
        assert refusal(server.grpc_address, run_of("blocked")) == "UNAVAILABLE"
    export(server.grpc_address, run_of("after"))
    assert server.get("/api/v1/tasks?agent=blocked").json() == []


def test_each_signal_needs_a_token_that_may_write(cli, ledger):
    writing, reading = (cli("token", "create", right, right).stdout.strip() for right in ("write", "read"))
    requests = {
        TraceServiceStub: as_protobuf(agent(1, None, 0, 9, "lead"), chat(2, 1, 1, 2)),
        LogsServiceStub: log_records(2, ("gen_ai.user.message", {"content": "Count."})),
        MetricsServiceStub: ExportMetricsServiceRequest(resource_metrics=[{}]),
    }
    with serving(cli) as server:
        for stub, request in requests.items():
            codes = [refusal(server.grpc_address, request, stub, token) for token in (None, "wrong", reading)]
            assert codes == ["UNAUTHENTICATED", "UNAUTHENTICATED", "PERMISSION_DENIED"]
            export(server.grpc_address, request, stub, writing)
        server.kill()
    assert said(by_agent(ledger)["lead"]) == [("human", "Count.")]
    assert ledger.connect().sql("SELECT DISTINCT writer FROM events").fetchall() == [("otlp@write",)]


def test_grpc_to_the_http_port_gets_a_hint(server):
    assert refusal(server.url.removeprefix("http://"), run_of("lost")) == "UNAVAILABLE"
    assert "a client sent gRPC to the HTTP port" in server.log()


def test_spans_that_give_no_event_are_warned_of_once(server):
    for trace in ("1" * 32, "2" * 32):
        unknown = span(1, None, 0, 1, trace=trace, scope="new.framework", resource={"service.name": "shop"})
        export(server.grpc_address, as_protobuf(unknown))
    assert server.log().count("spans of shop (new.framework)") == 1


def test_a_port_that_was_asked_for_must_be_free(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = cli("serve", "--port", 0, "--grpc-port", taken.getsockname()[1], status=2).stderr
    assert "Address already in use" in " ".join(said.split())


def test_it_can_be_switched_off(cli):
    with serving(cli, "--no-grpc") as server:
        assert (server.grpc_address, server.get("/api/v1/tasks").json()) == ("", [])
