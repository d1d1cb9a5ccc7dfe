"""What the export does with each answer that a destination can give."""

import json
import subprocess

import pytest
from google.protobuf.any_pb2 import Any
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from grpc import StatusCode

from ledger.exports.otlp.answers import NotSent
from support import forking
from support.collectors import Reply, over_grpc, over_http, partial_success
from support.command import EXECUTABLE

PROTOBUF, JSON, HTML = (
    {"Content-Type": name} for name in ("application/x-protobuf", "application/json", "text/html")
)
SPANS = 3  # Of a task that only answers: its turn, its instructions and its result.


@pytest.fixture
def task(ledger):
    lead = ledger.task("lead", "Work.")
    lead.finish("Done.")
    return lead.id


def retry_info():
    detail = Any()
    detail.Pack(RetryInfo(retry_delay={"seconds": 30}))
    return {"grpc-status-details-bin": Status(details=[detail]).SerializeToString()}


def send(cli, collector, *flags, **options):
    return cli(
        "export", "otlp", "--endpoint", collector.url, "--protocol", collector.protocol, *flags, **options
    )


@pytest.mark.parametrize(
    ("serve", "reply", "rejected", "reason"),
    [
        (over_http, partial_success(1, "too old"), 1, "too old"),
        (over_grpc, partial_success(2, "too old"), 2, "too old"),
        (over_http, partial_success(99, ""), SPANS, None),
        (over_http, Reply(200, b'{"partialSuccess": {"rejectedSpans": "2"}, "later": 1}', JSON), 2, None),
        (
            over_http,
            Reply(200, b'{"partial_success": {"rejected_spans": 1, "error_message": "no"}}'),
            1,
            "no",
        ),
        (
            over_http,
            Reply(400, Status(message="bad\nid").SerializeToString(), PROTOBUF),
            SPANS,
            "it answered 400 Bad Request: bad id",
        ),
        (over_http, Reply(400, b'{"message": "bad id"}', JSON), SPANS, "it answered 400 Bad Request: bad id"),
        (over_http, Reply(400, b"<html>", HTML), SPANS, "it answered 400 Bad Request"),
        (over_grpc, Reply(StatusCode.INVALID_ARGUMENT, b"bad id"), SPANS, "INVALID_ARGUMENT: bad id"),
    ],
)
def test_a_rejection_is_reported_once_and_holds_nothing_up(ledger, task, serve, reply, rejected, reason):
    with serve() as collector:
        collector.first_replies = [reply]
        exported = collector.take(ledger)
        assert (exported.spans, exported.rejected) == (SPANS - rejected, rejected)
        later = ledger.task("later", "More.")
        assert collector.take(ledger).rejected == 0
    [report] = collector.reports
    assert (report.rejected, report.of_spans, report.reason, report.tasks) == (
        rejected,
        SPANS,
        reason,
        [task],
    )
    assert {span.attributes["ledger.task"] for span in collector.spans[SPANS:]} == {later.id}


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b"", HTML),
        Reply(202),
        Reply(200, b"{}\n", JSON),
        Reply(200, b'{"partialSuccess": {}}', JSON),
        Reply(200, b"\x10\x01", PROTOBUF),  # A field from a later version of OTLP.
        partial_success(0, ""),
    ],
)
def test_an_empty_response_is_a_success(ledger, task, collector, reply):
    collector.reply = reply
    assert [collector.take(ledger).spans for _ in range(2)] == [SPANS, 0]
    assert collector.reports == []


@pytest.mark.parametrize("serve", [over_http, over_grpc])
def test_a_warning_is_shown_once_and_is_no_failure(cli, ledger, task, serve, monkeypatch):
    with serve() as collector:
        collector.reply = partial_success(0, "use \x1b[2J gzip")
        assert r"took the spans, and says: use \x1b[2J gzip" in send(cli, collector).stderr
        ledger.task("later", "More.").finish("Done.")
        monkeypatch.setattr("ledger.exports.otlp.spans._BATCH_SPANS", 1)
        assert collector.take(ledger).spans == SPANS
    assert collector.reports == ["use \x1b[2J gzip"]


@pytest.mark.parametrize(
    ("serve", "reply", "cause"),
    [
        (
            over_http,
            Reply(200, b"<html>Sign in</html>", HTML),
            "200 OK with text/html that is no OTLP response",
        ),
        (over_http, Reply(200, b"<html>Sign in</html>", PROTOBUF), "no OTLP response"),
        (over_http, Reply(200, b"hi"), "no OTLP response"),  # As protobuf, this is an unknown field.
        (over_http, Reply(200, b'{"error": "sign in"}', JSON), "no OTLP response"),
        (over_http, Reply(200, b'{"partialSuccess": 1}', JSON), "no OTLP response"),
        (over_http, Reply(200, b"[" * 100_000, JSON), "no OTLP response"),
        (over_http, Reply(200, b" " * 5_000_000), "more than 4 MiB"),
        (over_http, Reply(200, b"plain", {"Content-Encoding": "gzip"}), "decompressing"),
        *((over_http, Reply(code, headers={"Location": "/in"}), f"answered {code}") for code in (302, 307)),
        *((over_http, Reply(code), f"answered {code}") for code in (401, 403, 404, 429, 500, 503)),
        (over_http, Reply(401, b"no key\n", {"Content-Type": "text/plain"}), "Unauthorized: no key$"),
        (over_grpc, Reply(200, b"<html>Sign in</html>"), "INTERNAL"),
        (over_grpc, Reply(StatusCode.UNAUTHENTICATED, b"no key"), "UNAUTHENTICATED: no key"),
        (over_grpc, Reply(StatusCode.UNIMPLEMENTED), "UNIMPLEMENTED"),
        (over_grpc, Reply(StatusCode.UNAVAILABLE), "UNAVAILABLE"),
        (over_grpc, Reply(StatusCode.RESOURCE_EXHAUSTED, b"over quota"), "over quota"),
        (over_grpc, Reply(StatusCode.RESOURCE_EXHAUSTED, b"message too large now", retry_info()), "now"),
    ],
)
def test_a_failure_loses_nothing(ledger, task, serve, reply, cause, monkeypatch):
    if reply.status in (429, 503, StatusCode.UNAVAILABLE, StatusCode.RESOURCE_EXHAUSTED):
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.75")  # Less than the first pause before a retry.
    with serve() as collector:
        collector.reply = reply
        with pytest.raises(NotSent, match=cause):
            collector.take(ledger)
        monkeypatch.delenv("OTEL_EXPORTER_OTLP_TIMEOUT", raising=False)
        collector.reply = Reply()
        assert collector.take(ledger).spans == SPANS
    failed, repeated = collector.bodies
    assert (failed, collector.reports) == (repeated, [])


@pytest.mark.parametrize(("serve", "busy"), [(over_http, 503), (over_grpc, StatusCode.UNAVAILABLE)])
def test_the_answer_to_a_retry_counts(ledger, task, serve, busy):
    with serve() as collector:
        collector.first_replies = [Reply(busy), partial_success(1, "too old")]
        assert collector.take(ledger).rejected == 1


@pytest.mark.parametrize("serve", [over_http, over_grpc])
def test_a_large_batch_is_split_and_only_a_span_that_is_too_large_is_lost(ledger, collector, serve):
    with ledger.task("lead", "Work.") as lead:
        for number in range(20):
            with lead.tool("large" if number == 7 else "small") as call:
                call.output = "text " * (2000 if number == 7 else 100)
    collector.take(ledger, content=True)
    with serve(max_bytes=8000) as small:
        exported = small.take(ledger, content=True)
        assert small.take(ledger, content=True).rejections == []
    assert small.spans == [span for span in collector.spans if span.name != "execute_tool large"]
    assert (exported.spans, exported.rejected) == (len(small.spans), 1)
    assert [(report.span, report.tasks) for report in small.reports] == [("execute_tool large", [lead.id])]


def test_a_failure_within_a_split_hides_no_rejection_and_repeats_no_half(cli, task, collector):
    collector.first_replies = [Reply(413), Reply(413), Reply(401)]
    done = send(cli, collector, "--json", status=2)
    assert f'Rejected: the span "invoke_agent lead" of task {task[:8]}: it answered 413' in done.stderr
    counts = json.loads(done.stdout)
    assert (counts["spans"], counts["rejected"]) == (0, 1)
    assert "answered 401" in counts["error"]
    assert send(cli, collector).stderr == f"Sent {SPANS - 1} spans to {collector.url}/v1/traces.\n"
    assert collector.bodies[-1] == collector.bodies[-2]


@pytest.mark.parametrize("serve", [over_http, over_grpc])
def test_the_command_exits_with_1_for_a_rejection_and_again_repeats_it(cli, task, serve):
    with serve() as collector:
        collector.reply = partial_success(1, "too old")
        rejected, sent, advice = send(cli, collector, status=1).stderr.splitlines()
        assert rejected == f"Rejected: 1 of 3 spans of task {task[:8]}: too old"
        assert sent.startswith("Sent 2 spans")
        assert "--again" in advice
        assert send(cli, collector).stderr.startswith("Nothing new")
        counts = json.loads(send(cli, collector, "--again", "--json", status=1).stdout)
    assert counts.pop("destination").startswith(collector.url)
    assert counts == {
        "spans": 2,
        "unfinished": 0,
        "oversized": 0,
        "waiting": 0,
        "rejected": 1,
        "rejections": [{"rejected": 1, "of_spans": 3, "reason": "too old", "tasks": [task], "span": None}],
        "warnings": [],
        "error": None,
    }


def test_a_file_has_the_same_counts(cli, task, tmp_path):
    counts = cli.json("export", "otlp", "-o", tmp_path / "spans.json")
    assert (counts["destination"], counts["spans"], counts["rejected"]) == (None, SPANS, 0)


@pytest.mark.parametrize(("serve", "invalid"), [(over_http, 400), (over_grpc, StatusCode.INVALID_ARGUMENT)])
def test_follow_goes_on_after_a_rejection_and_ends_with_1(cli, ledger, task, serve, invalid):
    with serve() as collector:
        collector.first_replies = [Reply(invalid)]
        command = [EXECUTABLE, "export", "otlp", "--follow", "--json", "--interval", "0.05"]
        command += ["--endpoint", collector.url, "--protocol", collector.protocol]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with forking.Process(command, env=cli.environment, **pipes) as follower:
            try:
                rounds = map(json.loads, follower.stdout)
                assert next(rounds)["rejected"] == SPANS
                ledger.task("later", "More.")
                assert next(rounds).items() >= {"rejected": 0, "error": None}.items()
            finally:
                follower.terminate()
            assert follower.stderr.read().count("Rejected") == 1
            assert follower.wait() == 1
    assert len(collector.named("task.revised later")) == len(collector.named("task.revised lead")) == 1
