"""The story in Google ADK."""

import asyncio
import sys

from google.adk.agents import Agent
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.adk.telemetry.setup import maybe_set_otel_providers

maybe_set_otel_providers()

CONVERSATION = "conversation-1"
reviews = []


def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


async def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(asyncio.create_task(InMemoryRunner(reviewer).run_debug(brief)))
    return "started"


async def collect_review() -> str:
    """Wait for the review."""
    return (await reviews[0])[-1].content.parts[0].text


reviewer = Agent(name="reviewer", model=Gemini(model="reviewer"), instruction="Review.", tools=[read_file])
lead = Agent(
    name="lead", model=Gemini(model="lead"), instruction="Delegate.", tools=[start_review, collect_review]
)


async def main() -> None:
    runner = InMemoryRunner(lead)
    for turn in sys.argv[1:]:
        await runner.run_debug(turn, session_id=CONVERSATION)


asyncio.run(main())
