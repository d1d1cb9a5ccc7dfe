"""The story in Microsoft Agent Framework."""

import asyncio
import sys

from agent_framework import Agent
from agent_framework.observability import configure_otel_providers, get_tracer
from agent_framework.openai import OpenAIChatCompletionClient

configure_otel_providers()

CONVERSATION = "conversation-1"
reviews = []


def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


async def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(asyncio.ensure_future(reviewer.run(brief)))
    return "started"


async def collect_review() -> str:
    """Wait for the review."""
    return (await reviews[0]).text


reviewer = Agent(OpenAIChatCompletionClient(model="reviewer"), "Review.", name="reviewer", tools=[read_file])
lead = Agent(
    OpenAIChatCompletionClient(model="lead"), "Delegate.", name="lead", tools=[start_review, collect_review]
)


async def main() -> None:
    session = lead.create_session()
    for turn in sys.argv[1:]:
        with get_tracer().start_as_current_span("turn", attributes={"gen_ai.conversation.id": CONVERSATION}):
            await lead.run(turn, session=session)


asyncio.run(main())
