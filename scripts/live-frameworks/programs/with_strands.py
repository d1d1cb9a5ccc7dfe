"""The story in Strands Agents."""

import asyncio
import sys

from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.telemetry import StrandsTelemetry

StrandsTelemetry().setup_otlp_exporter()

CONVERSATION = "conversation-1"
reviews = []


@tool
def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


@tool
async def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(asyncio.create_task(reviewer.invoke_async(brief)))
    return "started"


@tool
async def collect_review() -> str:
    """Wait for the review."""
    return str(await reviews[0]).strip()


reviewer = Agent(
    OpenAIModel(model_id="reviewer"), name="reviewer", system_prompt="Review.", tools=[read_file]
)
lead = Agent(
    OpenAIModel(model_id="lead"),
    name="lead",
    system_prompt="Delegate.",
    tools=[start_review, collect_review],
    trace_attributes={"session.id": CONVERSATION},
)


async def main() -> None:
    for turn in sys.argv[1:]:
        await lead.invoke_async(turn)


asyncio.run(main())
