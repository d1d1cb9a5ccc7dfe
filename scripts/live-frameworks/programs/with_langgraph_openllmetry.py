"""The story in LangGraph, with OpenLLMetry."""

import asyncio
import sys

from langchain.agents import create_agent
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.checkpoint.memory import InMemorySaver
from traceloop.sdk import Traceloop

Traceloop.init(app_name="parser-team", api_endpoint="http://localhost:4318", telemetry_enabled=False)

CONVERSATION = "conversation-1"
reviews = []


def read_file(path: str) -> str:
    """Read a file."""
    return "line.split(',')"


async def review(brief: str) -> str:
    # As the tool's child run, the reviewer would lose its span when the tool returns.
    var_child_runnable_config.set(None)
    return (await reviewer.ainvoke({"messages": [("user", brief)]}))["messages"][-1].content


async def start_review(brief: str) -> str:
    """Start a review in the background."""
    reviews.append(asyncio.create_task(review(brief)))
    return "started"


async def collect_review() -> str:
    """Wait for the review."""
    return await reviews[0]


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
