"""Builds spans, and compares what ledgers made of them."""

import json
from dataclasses import replace

from ledger.events.originals import is_archive
from ledger.ingest.spans.receiving import receive
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.wire import decode

TRACE = "ab" * 16
_BEGINNING = 1_790_000_000 * 10**9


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


def by_agent(ledger):
    with ledger._log.snapshot() as snapshot:
        names = [task for task in snapshot.tasks_beginning("") if snapshot.parent(task) is None]
    tops = map(ledger.trace, names)
    return {task.agent: task for top in tops for _, task in top.walk()}


def stored_bytes(ledger):
    return b"".join(path.read_bytes() for path in ledger.home.rglob("*") if path.is_file())
