"""The story in OpenAI Agents, with OpenInference."""

import asyncio
import sys

import agents
from agents import Agent, Runner, SQLiteSession, function_tool, set_default_openai_api
from openinference.instrumentation import using_session
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
OpenAIAgentsInstrumentor().instrument()
set_default_openai_api("chat_completions")

CONVERSATION = "conversation-1"
reviews = []


@function_tool
def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


async def review(brief: str) -> str:
    # The instrumentation drops what begins in a trace that has ended.
    with agents.trace("review"):
        return (await Runner.run(reviewer, brief)).final_output


@function_tool
async def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(asyncio.create_task(review(brief)))
    return "started"


@function_tool
async def collect_review() -> str:
    """Wait for the review."""
    return await reviews[0]


reviewer = Agent("reviewer", model="reviewer", instructions="Review.", tools=[read_file])
lead = Agent("lead", model="lead", instructions="Delegate.", tools=[start_review, collect_review])


async def main() -> None:
    session = SQLiteSession("history")
    for turn in sys.argv[1:]:
        with using_session(CONVERSATION):
            await Runner.run(lead, turn, session=session)


asyncio.run(main())
