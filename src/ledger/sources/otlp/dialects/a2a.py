"""Reads a2a-sdk's spans, which name a task and its state, and nothing that was said."""

from ledger.sources.a2a.remote import ENDINGS
from ledger.sources.otlp.dialects import gen_ai
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.records import as_name


def read(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    if gen_ai.OPERATION in span.attributes or not (task := as_name(get("a2a.task.id"))):
        return gen_ai.read(span, outline)
    outline.role, outline.name, outline.runtime = "a2a", as_name(get("gen_ai.agent.name")), "a2a-sdk"
    outline.conversation = as_name(get("gen_ai.conversation.id") or get("session.id"))
    state = str(get("a2a.task.state")).lower().removeprefix("task_state_")
    return Step(outline, {"a2a_task": task, "status": ENDINGS.get(state)})
