"""The recorder and the spans of one run are one record."""

import io
import json

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from ledger import InvalidSettings, Ledger, link_spans, tool
from ledger.sources.otlp.wire import decode
from support.spans import said, send, stored_bytes
from support.traces import answers, calls


class Framework:
    """Makes spans with the real SDK, as an instrumented framework would."""

    def __init__(self):
        self._exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        link_spans(provider)
        self._tracer = provider.get_tracer("a-framework")

    def _span(self, operation, attributes):
        return self._tracer.start_as_current_span(
            operation, attributes={"gen_ai.operation.name": operation, **attributes}
        )

    def agent(self, name, brief="Go.", answer="Done."):
        texts = {"input": said("user", brief), "output": said("assistant", answer)}
        messages = {f"gen_ai.{side}.messages": json.dumps(each) for side, each in texts.items()}
        return self._span("invoke_agent", {"gen_ai.agent.name": name, **messages})

    def tool(self, name, **attributes):
        return self._span("execute_tool", {"gen_ai.tool.name": name, **attributes})

    def chat(self):
        with self._span("chat", {"gen_ai.usage.input_tokens": 5}):
            pass

    def spans(self):
        return decode(
            encode_spans(self._exporter.get_finished_spans()).SerializeToString(), is_json=False
        ).spans


@pytest.fixture
def framework():
    return Framework()


def high_findings(ledger):
    return sorted(finding.rule for finding in ledger.audit().findings if finding.severity == "high")


def tree(ledger):
    return [(task.agent, task.parent is not None) for task in ledger.tasks()]


@pytest.mark.parametrize("writes", ["before", "after"])
def test_a_finding_is_given_once_and_knows_what_came_first(ledger, cli, framework, writes, tmp_path):
    def write(when):
        if when == writes:
            with framework.tool("save", **{"ledger.effect": "write"}):
                pass

    with ledger.task("lead", "Use commas.") as lead:
        with framework.agent("lead"), framework.tool("start"):
            child = lead.spawn("reviewer", "Check the commas.", context="fresh")
            with child, framework.agent("reviewer"):
                result = child.finish("The commas are fine.")
        lead.revise("Use semicolons.")
        with framework.agent("lead"):
            write("before")
            lead.receive(result)
            write("after")
    send(ledger, *framework.spans())
    assert tree(ledger) == [("lead", False), ("reviewer", True)]
    assert answers(ledger.trace(child)) == [("The commas are fine.", True, True)]
    high = ["acted-on-late-result"] * (writes == "after") + ["late-result"]
    assert (high_findings(ledger), ledger.verify().intact) == (high, True)

    cli("export", "jsonl", "--output", tmp_path / "events.jsonl")
    cli("export", "otlp", "--content", "--output", tmp_path / "spans.json")
    with Ledger.open(tmp_path / "a") as appended, Ledger.open(tmp_path / "b") as imported:
        appended.append(io.BytesIO((tmp_path / "events.jsonl").read_bytes()))
        imported.import_logs(tmp_path / "spans.json")
        assert high_findings(appended) == high_findings(imported) == high


def test_a_child_that_the_recorder_does_not_know_comes_from_the_spans(ledger, framework):
    with ledger.task("LeadAgent", "First.") as lead:
        lead.revise("Second.")
        with framework.agent("lead_agent"), framework.tool("ask"), framework.agent("helper"):
            lead.revise("Third.")
    send(ledger, *framework.spans())
    (helper,) = ledger.trace(lead).children
    assert (helper.spawn.parent_revision, answers(helper)) == (2, [("Done.", True, True)])


@pytest.mark.parametrize(("own", "other"), [("pipeline", "writer"), ("编辑", "审查")])
def test_an_agent_of_another_name_is_a_child(ledger, framework, own, other):
    with ledger.task(own, "Go."), framework.agent(other):
        framework.chat()
    send(ledger, *framework.spans())
    assert tree(ledger) == [(own, False), (other, True)]


def test_model_calls_without_an_agent_s_span_join_the_task(ledger, framework):
    with ledger.task("lead", "Go.") as lead:
        framework.chat()
    send(ledger, *framework.spans())
    used = ledger.connect().sql("SELECT task, sum(input_tokens) FROM events GROUP BY task").fetchall()
    assert (used, len(ledger.trace(lead).revisions)) == ([(lead.id, 5)], 1)


def test_a_call_that_both_record_is_one(ledger, framework):
    @tool(effect="write", targets="path")
    def save(path):
        return "saved"

    with ledger.task("lead", "Go.") as lead, framework.agent("lead"):
        for name in ("save", "publish"):
            with framework.tool(name):
                save("a.md")
    send(ledger, *framework.spans())
    assert calls(ledger.trace(lead)) == [("save", "ok"), ("publish", "ok"), ("save", "ok")]


def test_spans_outside_a_block_or_of_a_disabled_recorder_are_tasks_of_their_own(ledger, framework):
    with Ledger.open(ledger.home, enabled=False) as off, off.task("lead", "Go."), framework.agent("lead"):
        pass
    with framework.agent("other"):
        pass
    send(ledger, *framework.spans())
    assert tree(ledger) == [("lead", False), ("other", False)]


def test_a_ledger_that_has_only_the_spans_says_so(ledger, framework, tmp_path):
    with Ledger.open(tmp_path) as elsewhere, elsewhere.task("lead", "Go.") as lead, framework.agent("lead"):
        framework.chat()
    send(ledger, *framework.spans())
    assert "the recorder, whose record is not in this ledger" in ledger.trace(lead.id).warnings[0]


@pytest.mark.parametrize("arrived", [1, 2], ids=["waiting", "resolved"])
def test_erasing_the_task_erases_its_spans(ledger, framework, arrived):
    with ledger.task("lead", "Go.") as lead, framework.agent("lead"), framework.tool("read") as call:
        call.set_attribute("gen_ai.tool.call.result", "The key is under the mat.")
    send(ledger, *framework.spans()[:arrived])
    ledger.erase(lead, reason="It is private.")
    assert b"under the mat" not in stored_bytes(ledger)
    assert ledger.connect().sql("FROM events WHERE kind = 'content.erased'").fetchall()
    with ledger._log.snapshot() as snapshot:
        assert snapshot.originals.totals() == (0, 0)


@pytest.mark.parametrize("spans_come", ["before", "after"])
def test_no_original_keeps_the_recorder_s_erased_instructions(ledger, framework, spans_come):
    with ledger.task("lead", "Find the key.") as lead, framework.agent("lead", "Find the key."):
        pass
    send(ledger, *framework.spans() * (spans_come == "before"))
    ledger.erase(lead, reason="It is private.")
    send(ledger, *framework.spans())
    with ledger._log.snapshot() as snapshot:
        assert snapshot.originals.totals() == (0, 0)


def test_only_a_provider_can_be_linked():
    with pytest.raises(InvalidSettings, match="TracerProvider"):
        link_spans(object())
