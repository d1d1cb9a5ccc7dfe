"""The story in pydantic-ai."""

import asyncio
import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

CONVERSATION = "conversation-1"
reviews = []


def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


async def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(asyncio.create_task(reviewer.run(brief)))
    return "started"


async def collect_review() -> str:
    """Wait for the review."""
    return (await reviews[0]).output


reviewer = Agent("openai-chat:reviewer", name="reviewer", instructions="Review.", tools=[read_file])
lead = Agent("openai-chat:lead", name="lead", instructions="Delegate.", tools=[start_review, collect_review])


async def main() -> None:
    history = []
    for turn in sys.argv[1:]:
        result = await lead.run(turn, message_history=history, conversation_id=CONVERSATION)
        history = result.all_messages()


asyncio.run(main())
