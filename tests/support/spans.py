"""Builds spans, and compares what ledgers made of them."""

import json
from dataclasses import replace

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from ledger.chain.warehouse import Warehouse
from ledger.events.originals import is_archive
from ledger.ingest.spans.receiving import receive
from ledger.sources.otlp.encoding import as_request
from ledger.sources.otlp.log_records import decode_logs
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.wire import decode, parse

TRACE = "ab" * 16
_BEGINNING = 1_790_000_000 * 10**9
_MEANING = (
    "SELECT task, parent, agent, status, project, context, effective, definition FROM tasks",
    "SELECT child, parent, via, background, parent_revision FROM spawns",
    "SELECT task, revision, author, instructions, parent_revision FROM revisions",
    "SELECT task, time, tool, revision, arguments, outcome FROM tool_calls",
    "SELECT task, time, revision, text, delivered, late FROM results",
    "SELECT task, sum(input_tokens) FROM timeline WHERE kind = 'usage.recorded' GROUP BY task",
)


def span(number, parent, start, end, attributes=(), *, trace=TRACE, **fields):
    """Times are in seconds."""
    times = (_BEGINNING + round(seconds * 1e9) for seconds in (start, end))
    ids = trace, f"{number:016x}", parent and f"{parent:016x}"
    return Span(*ids, fields.pop("name", ""), *times, attributes=dict(attributes), **fields)


def said(role, text):
    return [{"role": role, "parts": [{"type": "text", "content": text}]}]


def agent(number, parent, start, end, name, brief=None, answer=None, more=(), **fields):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, **dict(more)}
    if brief:
        attributes["gen_ai.input.messages"] = said("user", brief)
    if answer:
        attributes["gen_ai.output.messages"] = json.dumps(said("assistant", answer))
    return span(number, parent, start, end, attributes, **fields)


def tool(number, parent, start, end, name, output=None, more=(), **fields):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, **dict(more)}
    return span(number, parent, start, end, attributes | {"gen_ai.tool.call.result": output}, **fields)


def chat(number, parent, start, end, brief=None, reply=None, more=(), **fields):
    attributes = {"gen_ai.operation.name": "chat", **dict(more)}
    if brief:
        attributes["gen_ai.input.messages"] = said("user", brief)
    if reply:
        attributes["gen_ai.output.messages"] = said("assistant", reply)
    return span(number, parent, start, end, attributes, **fields)


def edited(original, attributes):
    return replace(original, attributes=original.attributes | attributes)


def send(ledger, *spans, writer="otlp"):
    received = receive(ledger._log, spans, writer=writer)
    assert received.refusals == []
    return received


def recorded(shared, scenario):
    files = sorted((shared / "corpus/otlp" / scenario).glob("0*.json"))
    return [each for file in files for each in decode(file.read_bytes(), is_json=True).spans]


def events(ledger):
    """All that the log says, without what depends on arrival."""
    with ledger._log.snapshot() as snapshot:
        ours = ("number", "recorded", "commitment")
        stored = (record.fields for record in snapshot.records() if not is_archive(record.entry["task"]))
        return {each["id"]: {name: each[name] for name in each.keys() - ours} for each in stored}


def meaning(ledger):
    """What the views say, without the ids and positions of events, which a retraction changes."""
    with Warehouse(ledger._log) as views:
        return [views.connection.execute(f"{query} ORDER BY ALL").fetchall() for query in _MEANING]


def by_agent(ledger):
    with ledger._log.snapshot() as snapshot:
        names = [task for task in snapshot.tasks_beginning("") if snapshot.parent(task) is None]
    tops = map(ledger.trace, names)
    return {task.agent: task for top in tops for _, task in top.walk()}


def stored_bytes(ledger):
    return b"".join(path.read_bytes() for path in ledger.home.rglob("*") if path.is_file())


def as_json(*spans):
    return json.dumps({"resourceSpans": [as_request(each)["resourceSpans"][0] for each in spans]})


def as_protobuf(*spans):
    return parse(as_json(*spans).encode(), ExportTraceServiceRequest(), "trace", is_json=True)


def log_records(parent, *events, first=0):
    """A request with a record for each event, which is a name and a body. They are a microsecond apart."""
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    for number, (name, body) in enumerate(events, first):
        ids = {"trace_id": bytes.fromhex(TRACE), "span_id": parent.to_bytes(8)}
        record = records.add(**ids, event_name=name, observed_time_unix_nano=_BEGINNING + number * 1000)
        record.body.string_value = json.dumps(body)
    return request


def logged(parent, *events, first=0):
    """The span that stands for these log records."""
    (only,) = decode_logs(log_records(parent, *events, first=first).SerializeToString(), is_json=False).spans
    return only
