"""The story in smolagents, with OpenInference."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from openinference.instrumentation import using_session
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from smolagents import OpenAIModel, ToolCallingAgent, tool

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
SmolagentsInstrumentor().instrument()

CONVERSATION = "conversation-1"
reviews = []


@tool
def read_file(path: str) -> str:
    """Read a file.

    Args:
        path: Its name.
    """
    return "line.split(',')"


@tool
def start_review(brief: str) -> str:
    """Start a review in the background.

    Args:
        brief: What to check.
    """
    reviews.append(ThreadPoolExecutor().submit(copy_context().run, reviewer.run, brief))
    return "started"


@tool
def collect_review() -> str:
    """Wait for the review."""
    return reviews[0].result()


reviewer = ToolCallingAgent([read_file], OpenAIModel("reviewer"), name="reviewer", instructions="Review.")
lead = ToolCallingAgent(
    [start_review, collect_review], OpenAIModel("lead"), name="lead", instructions="Delegate."
)

for turn in sys.argv[1:]:
    with using_session(CONVERSATION):
        lead.run(turn, reset=False)
