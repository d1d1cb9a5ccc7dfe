"""Reads pydantic-ai's spans. An agent's span has the whole history, and says where this run begins in it."""

from typing import Any

from ledger.sources.otlp import messages
from ledger.sources.otlp.dialects import gen_ai
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_count, as_text, mapping

_SCOPE = "pydantic-ai"


def read(span: Span, outline: Outline) -> Step:
    step = gen_ai.read(span, outline)
    if outline.role != "agent":
        return step
    get = span.attributes.get
    outline.states_brief = outline.states_answer = True
    earlier = as_count(get("pydantic_ai.new_message_index")) or 0
    said = messages.listed(get("pydantic_ai.all_messages"))[earlier:]
    # Later messages with this role are the framework's requests to try again.
    brief = next((message.text for message in said if message.role == "user"), None)
    answer = as_text(get("final_result"))
    ends_answered = not said or any(message.role == "assistant" for message in said)
    answers = answer is not None or (not outline.failed and ends_answered and not brief)
    facts = {"history": earlier > 0, "answers": answers}
    return Step(outline, step.facts | facts, step.content | {"brief": brief, "answer": answer})


def run_metadata(span: Span) -> dict[str, Any]:
    """A run's metadata. LangGraph repeats its own on all spans below, so there it names no run."""
    return mapping(span.attributes.get("metadata")) if span.scope == _SCOPE else {}
