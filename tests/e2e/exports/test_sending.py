"""Each span goes once, and a failure loses none."""

import json
import socket
import subprocess
from collections import Counter
from contextlib import closing
from datetime import timedelta

import grpc
import pytest

from ledger import LedgerError
from ledger.chain.scope import Scope
from ledger.exports.otlp.answers import NotSent
from ledger.exports.otlp.destination import Destination
from ledger.exports.otlp.sending import END_TIMEOUT, Sender
from support import forking
from support.collectors import Reply, over_grpc, over_http
from support.command import EXECUTABLE


def carried(collector):
    events = (event for span in collector.spans for event in json.loads(span.attributes["ledger.events"]))
    return Counter(event["id"] for event in events)


def recorded(ledger):
    with ledger._log.snapshot() as log:
        return Counter(record.entry["id"] for record in log.records())


@pytest.mark.parametrize("timeout", [None, END_TIMEOUT])
def test_what_happens_later_gets_spans_of_its_own(ledger, collector, timeout):
    lead = ledger.task("lead", "Commas.")
    child = lead.spawn("child", "Check.", context="fresh")
    with child.tool("read"):
        collector.take(ledger, timeout=timeout)
    result = child.finish("Fine.")
    collector.take(ledger, timeout=timeout)
    lead.revise("Semicolons.")
    collector.take(ledger, timeout=timeout)
    assert collector.named("result.returned child")[0].attributes["ledger.late"] is False
    assert collector.named("result.late child")[0].attributes["ledger.late"] is True

    lead.reconcile(result, "needs_revision", reason="Changed.")
    child.revise("Again.")
    child.finish("Fine again.")
    lead.finish("Done.")
    collector.take(ledger, timeout=timeout)
    ids = [span.span_id for span in collector.spans]
    assert len(ids) == len(set(ids))
    assert {span.parent_id for span in collector.spans} <= {*ids, None}
    assert carried(collector) == recorded(ledger)
    assert len(collector.named("invoke_agent child")) == 2
    unfinished = [span for span in collector.spans if "ledger.unfinished" in span.attributes]
    assert len(unfinished) == (0 if timeout else 3)
    assert collector.take(ledger).spans == 0


def test_a_follower_sends_what_never_ends_once_the_family_is_silent(ledger, collector):
    ledger.task("lead", "Work.").tool("hang").__enter__()
    with closing(Destination(collector.url)) as destination:
        sender = Sender(ledger._log, Scope(), destination, content=False, report=pytest.fail)
        assert sender.send(timeout=END_TIMEOUT).waiting == 2
        assert sender.send(timeout=END_TIMEOUT).spans == 0
        last = sender.send(timeout=timedelta(0))
    assert (last.unfinished, last.waiting) == (2, 0)
    assert carried(collector) == recorded(ledger)


def test_after_a_lost_answer_the_same_spans_are_sent_although_the_log_has_grown(ledger, collector):
    lead = ledger.task("lead", "Work.")
    collector.reply = Reply(500)
    with pytest.raises(NotSent, match="answered 500"):
        collector.take(ledger)
    lead.finish("Done.")
    collector.reply = Reply()
    collector.take(ledger)
    assert collector.bodies[0] == collector.bodies.pop(1)
    assert carried(collector) == recorded(ledger)


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_destination_that_does_not_listen_is_named(demo, protocol, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "1.5")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with (
            closing(Destination(url, protocol)) as destination,
            pytest.raises(NotSent, match=f"{url}.*refused"),
        ):
            Sender(demo._log, Scope(), destination, content=False, report=pytest.fail).send()


def test_each_destination_has_its_own_cursor_which_a_scope_does_not_move(ledger, collector):
    first, last = ledger.task("first", "One."), ledger.task("last", "Two.")
    collector.take(ledger, task=last.id)
    assert first.id not in {span.attributes["ledger.task"] for span in collector.spans}
    collector.take(ledger)
    with over_http() as other:
        other.take(ledger)
    assert carried(collector) == carried(other) == recorded(ledger)


def test_the_command_takes_the_standard_variables(cli, demo, collector):
    variables = {
        "LEDGER_HOME": str(demo.home),
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{collector.url}/base/",
        "OTEL_EXPORTER_OTLP_HEADERS": "x-tenant=blue",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "shop",
    }
    assert cli("export", "otlp", **variables).stderr.startswith(f"Sent {len(collector.spans)} spans to")
    assert (collector.path, collector.headers["x-tenant"]) == ("/base/v1/traces", "blue")
    assert collector.spans[0].resource == {"service.name": "shop"}
    cli("export", "otlp", "--again", **variables)
    assert collector.bodies[0] == collector.bodies[1]


def test_a_refusal_over_grpc_is_an_error_that_names_its_cause(cli, ledger):
    ledger.task("lead", "Work.")
    with over_grpc() as collector:
        collector.reply = Reply(grpc.StatusCode.PERMISSION_DENIED, b"no such tenant")
        variables = {
            "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url,
        }
        assert "no such tenant" in " ".join(cli("export", "otlp", status=2, **variables).stderr.split())


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"ENDPOINT": "http://127.0.0.1:99999/?key=secret"}, "the address is malformed"),
        ({"HEADERS": "key=secret%0Ab"}, "a header is malformed"),
        ({"PROTOCOL": "grpc", "COMPRESSION": "lz"}, 'Invalid value "lz"'),
    ],
)
def test_a_wrong_setting_is_an_error_that_quotes_no_key(demo, collector, monkeypatch, variables, cause):
    for name, value in ({"ENDPOINT": collector.url} | variables).items():
        monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name}", value)
    with pytest.raises(LedgerError, match=cause) as raised, closing(Destination()) as destination:
        Sender(demo._log, Scope(), destination, content=False, report=pytest.fail).send()
    assert "secret" not in str(raised.value)


def test_follow_outlasts_a_failure_and_leaves_the_rest_to_the_next_run(cli, ledger, collector):
    lead = ledger.task("lead", "Work.")
    command = [EXECUTABLE, "export", "otlp", "--follow", "--interval", "0.05", "--endpoint", collector.url]
    with forking.Process(command, env=cli.environment, stderr=subprocess.PIPE) as follower:
        try:
            told = iter(follower.stderr)
            assert any(line.startswith("Sent 1 span") for line in told)
            collector.reply = Reply(500)
            lead.revise("More.")
            assert any(line.startswith("Warning") for line in told)
            collector.reply = Reply()
            assert any(line.startswith("Sent 1 span") for line in told)
        finally:
            follower.terminate()
        assert "Held back 1 span" in follower.stderr.read()
        assert follower.wait() == 0
    assert collector.take(ledger).spans == 1
    assert carried(collector).keys() == recorded(ledger).keys()
