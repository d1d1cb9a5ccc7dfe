"""The story in LangGraph, with OpenInference."""

import asyncio
import sys

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
LangChainInstrumentor().instrument()

CONVERSATION = "conversation-1"
reviews = []


def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


async def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(asyncio.create_task(reviewer.ainvoke({"messages": [("user", brief)]})))
    return "started"


async def collect_review() -> str:
    """Wait for the review."""
    return (await reviews[0])["messages"][-1].content


reviewer = create_agent("openai:reviewer", [read_file], name="reviewer", system_prompt="Review.")
lead = create_agent(
    "openai:lead",
    [start_review, collect_review],
    name="lead",
    system_prompt="Delegate.",
    checkpointer=InMemorySaver(),
)


async def main() -> None:
    for turn in sys.argv[1:]:
        await lead.ainvoke({"messages": [("user", turn)]}, {"configurable": {"thread_id": CONVERSATION}})


asyncio.run(main())
