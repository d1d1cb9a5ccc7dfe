"""Runs the real framework, for what the recordings lack."""

import subprocess
import sys

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, InstrumentationSettings, ModelRetry
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from ledger.sources.otlp.wire import decode
from support.manual import ROOT
from support.server import serving
from support.spans import by_agent, send


@pytest.fixture
def instrument(ledger):
    """Returns a function that sends what has run since."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))

    def flush():
        send(
            ledger,
            *decode(encode_spans(exporter.get_finished_spans()).SerializeToString(), is_json=False).spans,
        )
        return by_agent(ledger)

    def start(**settings):
        Agent.instrument_all(InstrumentationSettings(tracer_provider=provider, **settings))
        return flush

    yield start
    Agent.instrument_all(False)


def scripted(name, *replies, **options):
    remaining = iter(replies)

    async def reply(messages, info):
        if isinstance(part := next(remaining), Exception):
            raise part
        return ModelResponse(parts=[part])

    return Agent(FunctionModel(reply), name=name, **options)


def test_with_content_off_the_tree_and_the_context_remain(instrument):
    flush = instrument(include_content=False)
    lead, child = (
        scripted("lead", ToolCallPart("ask"), TextPart("Done.")),
        scripted("child", TextPart("Yes.")),
    )

    @lead.tool_plain
    async def ask() -> str:
        return (await child.run("Is it fine?")).output

    lead.run_sync("Find out.")
    task = flush()["child"]
    assert (task.context.choice, task.revisions[0].instructions_state) == ("fresh", "not_captured")
    assert [(each.text, each.delivered, each.late) for each in task.results] == [(None, True, False)]


def test_a_failed_child_and_its_retry_are_two_tasks(instrument):
    flush = instrument()
    lead = scripted("lead", ToolCallPart("ask"), ToolCallPart("ask"), TextPart("Done."))
    child = scripted(
        "child", RuntimeError("overloaded"), ToolCallPart("final_result", {"response": 7}), output_type=int
    )

    @lead.tool_plain
    async def ask() -> int:
        try:
            return (await child.run("How many?")).output
        except RuntimeError as error:
            raise ModelRetry("Try again.") from error

    lead.run_sync("Find out.")
    top = flush()["lead"]
    failed, retried = top.children
    assert [each.instructions for each in top.revisions] == ["Find out."]
    assert [call.outcome for call in top.tool_calls] == ["error", "ok"]
    assert (failed.status, failed.results, "overloaded" in failed.end_reason) == ("failed", (), True)
    assert [(each.text, each.delivered) for each in retried.results] == [("7", True)]


def test_the_example_gives_a_late_result(cli, ledger):
    example = ROOT / "examples/pydantic_ai_agents.py"
    with serving(cli) as server:
        environment = cli.environment | {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url}
        subprocess.run([sys.executable, example], env=environment, check=True, timeout=120)
    reviewer = by_agent(ledger)["reviewer"]
    assert (reviewer.results[0].late, reviewer.authority.declared.effects) == (True, ("read",))


def test_the_recorder_s_example_catches_the_late_result_and_records_each_task_once(cli, ledger):
    example = ROOT / "examples/pydantic_ai_recorder.py"
    with serving(cli) as server:
        environment = cli.environment | {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url}
        printed = subprocess.check_output([sys.executable, example], env=environment, timeout=120, text=True)
    assert "the result of reviewer is late" in printed
    lead, reviewer = map(ledger.trace, (task.task for task in ledger.tasks()))
    assert [(call.tool, call.revision) for call in lead.tool_calls] == [
        ("start_review", 1),
        ("collect_review", 2),
    ]
    assert [(each.late, each.reconciliation.verdict) for each in reviewer.results] == [(True, "superseded")]
