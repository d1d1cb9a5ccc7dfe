"""A pydantic-ai lead starts a review, the human changes the requirement, and the review comes late.

Needs `pydantic-ai-slim` and `opentelemetry-exporter-otlp-proto-http`, and no model provider.
Start `ledger serve`, run this, then `ledger tasks --late`.
The standard OTEL_* variables say where the spans go: by default, to http://localhost:4318.
"""

import asyncio

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel


def scripted(*replies: TextPart | ToolCallPart) -> FunctionModel:
    remaining = iter(replies)
    return FunctionModel(lambda messages, info: ModelResponse(parts=[next(remaining)]), model_name="scripted")


async def main() -> None:
    reviewer = Agent(scripted(TextPart("The parser handles commas.")), name="reviewer")
    lead = Agent(
        scripted(
            ToolCallPart("start_review", {"brief": "Check the comma handling."}),
            TextPart("The review is running."),
            ToolCallPart("collect_review"),
            TextPart("The review found nothing."),
        ),
        name="lead",
    )
    reviews = []

    @lead.tool_plain
    async def start_review(brief: str) -> str:
        # Spans say which tools were offered, not what is allowed. A run's metadata can declare that.
        declared = {"ledger.context.choice": "fresh", "ledger.authority.effects": ["read"]}
        reviews.append(asyncio.create_task(reviewer.run(brief, metadata=declared)))
        return "started"

    @lead.tool_plain
    async def collect_review() -> str:
        return (await reviews[0]).output

    first = await lead.run("The input is comma-separated. Get the parser reviewed.")
    second = await lead.run("Change: it is semicolon-separated.", message_history=first.all_messages())
    print(second.output)


provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
asyncio.run(main())
provider.shutdown()
