"""A pydantic-ai lead learns that a review is late before it acts on it.

The recorder has the instructions, the delegation and the answers, and the framework's spans add the tool
calls and tokens to the same tasks. Needs `pydantic-ai-slim`, and no model provider.
Start `ledger serve`, run this, then `ledger tasks`.
"""

import asyncio

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from ledger import LateResult, Ledger, Result, Task

FIRST = "The input is comma-separated. Get the parser reviewed."
CHANGE = "Change: it is semicolon-separated."


def scripted(*replies: TextPart | ToolCallPart) -> FunctionModel:
    remaining = iter(replies)
    return FunctionModel(lambda messages, info: ModelResponse(parts=[next(remaining)]), model_name="scripted")


reviewer = Agent(scripted(TextPart("The parser handles commas.")), name="reviewer")
lead = Agent(
    scripted(
        ToolCallPart("start_review", {"brief": "Check the comma handling."}),
        TextPart("The review is running."),
        ToolCallPart("collect_review"),
        TextPart("The review is about commas, so it has to be done again."),
    ),
    name="lead",
)


async def review(task: Task) -> Result:
    async with task:  # The spans that begin in this block join the task.
        return task.finish((await reviewer.run(task.instructions)).output)


async def converse(task: Task) -> None:
    reviews = []

    @lead.tool_plain
    async def start_review(brief: str) -> str:
        reviews.append(asyncio.create_task(review(task.spawn("reviewer", brief, context="fresh"))))
        return "started"

    @lead.tool_plain
    async def collect_review() -> str:
        result = await reviews[0]
        try:
            await task.accept_async(result)
        except LateResult as late:
            print(late)
            task.reconcile(result, "superseded", reason="The requirement changed meanwhile.")
            return f"Do not use this review: {late}"
        return result.text

    async with task:
        first = await lead.run(FIRST)
        task.revise(CHANGE)
        second = await lead.run(CHANGE, message_history=first.all_messages())
        task.finish(second.output)


provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()
with Ledger.open() as ledger:
    asyncio.run(converse(ledger.task("lead", FIRST)))
provider.shutdown()
