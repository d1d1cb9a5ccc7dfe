"""The story in CrewAI, with OpenInference."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from openinference.instrumentation import using_session
from openinference.instrumentation.crewai import CrewAIInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
CrewAIInstrumentor().instrument(use_event_listener=True)

CONVERSATION = "conversation-1"
reviews = []


@tool
def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


@tool
def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(ThreadPoolExecutor().submit(copy_context().run, work, reviewer, brief))
    return "started"


@tool
def collect_review() -> str:
    """Wait for the review."""
    return reviews[0].result()


def work(agent: Agent, description: str) -> str:
    task = Task(description=description, expected_output="One sentence.", agent=agent)
    return Crew(agents=[agent], tasks=[task]).kickoff().raw


reviewer = Agent(
    role="reviewer", goal="Review.", backstory="", llm=LLM("reviewer", provider="openai"), tools=[read_file]
)
lead = Agent(
    role="lead",
    goal="Delegate.",
    backstory="",
    llm=LLM("lead", provider="openai"),
    tools=[start_review, collect_review],
)

for turn in sys.argv[1:]:
    with using_session(CONVERSATION):
        work(lead, turn)
