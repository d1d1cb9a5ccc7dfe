import base64
import gzip
import json
from datetime import UTC, datetime

import pytest

from ledger import InvalidEvent
from ledger.sources.otlp.wire import decode
from support.spans import TRACE


def request(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}], "future": 1})


def agent(number, name, **fields):
    stated = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in stated.items()]
    return {"traceId": TRACE, "spanId": f"{number:016x}", "attributes": attributes} | fields


def test_json_takes_hex_in_either_case_and_integers_in_either_spelling():
    values = [{"intValue": "7"}, {"intValue": 7}, {"doubleValue": "NaN"}, {"stringValue": "\ud83d"}]
    attributes = [{"key": "all", "value": {"arrayValue": {"values": values}}}]
    given = agent(
        1, "lead", traceId=TRACE.upper(), endTimeUnixNano=5, status={"code": 2}, attributes=attributes
    )
    (span,) = decode(request(given).encode(), is_json=True).spans
    assert (span.trace_id, span.end_ns, span.status) == (TRACE, 5, "error")
    assert span.attributes == {"all": [7, 7, "nan", "\\ud83d"]}


@pytest.mark.parametrize("trace", [base64.b64encode(b"\xfb" * 16).decode(), "00" * 16, "ab", ""])
def test_a_bad_id_costs_only_its_span(trace):
    decoded = decode(request(agent(1, "lead", traceId=trace), agent(2, "lead")).encode(), is_json=True)
    assert (len(decoded.spans), len(decoded.refusals)) == (1, 1)


@pytest.mark.parametrize("body", [b"[]", b"{", b'{"resourceSpans": 3}', b"\xff\xff", b"[" * 9999])
@pytest.mark.parametrize("is_json", [False, True])
def test_what_is_no_request_is_refused_whole(body, is_json):
    with pytest.raises(InvalidEvent):
        decode(body, is_json=is_json)


def test_both_encodings_give_the_same_spans(shared):
    bodies = sorted(shared.glob("corpus/otlp/*/*.pb*"))
    assert bodies
    for path in bodies:
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        rendered = path.with_name(path.name[:3] + ".json").read_bytes()
        assert decode(body, is_json=False) == decode(rendered, is_json=True)


def test_gzipped_protobuf_is_imported(shared, ledger, tmp_path):
    body = (shared / "corpus/otlp/openai-agents-genai/001.pb").read_bytes()
    (tmp_path / "whole.pb.gz").write_bytes(gzip.compress(body))
    (tmp_path / "cut.pb.gz").write_bytes(gzip.compress(body)[:-20])
    summary = ledger.import_logs(tmp_path)
    assert (summary.new_tasks, [problem.path.name for problem in summary.problems]) == (3, ["cut.pb.gz"])


@pytest.mark.parametrize("name", ["traces.json", "traces.jsonl"])
def test_the_collector_s_lines_are_read_past_damage(ledger, tmp_path, name):
    child = agent(2, "child", parentSpanId=f"{1:016x}")
    lines = [
        "\ufeff" + request(child),
        "",
        '{"resourceSp',
        '{"resourceMetrics":[]}',
        request(agent(1, "lead")),
        "",
    ]
    (tmp_path / name).write_bytes("\r\n".join(lines).encode())
    summary = ledger.import_logs(tmp_path)
    assert ([problem.line for problem in summary.problems], summary.skipped) == (
        [3],
        {"requests with metrics": 1},
    )
    assert ledger.trace(TRACE).children[0].agent == "child"


def test_a_dry_run_counts_what_an_import_then_adds(ledger, tmp_path):
    (tmp_path / "spans.json").write_text(request(agent(1, "lead", endTimeUnixNano=10**18)))
    assert ledger.import_logs(tmp_path, since=datetime(2020, 1, 1, tzinfo=UTC)).older == 1
    rehearsed = ledger.import_logs(tmp_path, dry_run=True)
    assert not ledger.home.exists()
    assert rehearsed.added == ledger.import_logs(tmp_path).added == ledger.import_logs(tmp_path).known == 2
