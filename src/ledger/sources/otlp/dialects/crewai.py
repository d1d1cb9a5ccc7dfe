"""Reads CrewAI's spans. An agent's span stands for one of its tasks, whose text its name may repeat."""

from ledger.sources.otlp import messages
from ledger.sources.otlp.dialects import open_inference
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_text, call_arguments, mapping
from ledger.sources.records import as_name


def read(span: Span, outline: Outline) -> Step:
    step, get = open_inference.read(span, outline), span.attributes.get
    if outline.role == "tool":
        return Step(
            outline, step.facts, step.content | {"arguments": call_arguments(get(open_inference.INPUT))}
        )
    if outline.role != "agent":
        return step
    given, output = mapping(get(open_inference.INPUT)), mapping(get(open_inference.OUTPUT))
    agent = mapping(given.get("agent"))
    outline.name = as_name(get("graph.node.id") or agent.get("role") or output.get("agent"))
    # The model's own messages are mostly the framework's prompts.
    outline.states_brief = outline.states_answer = True
    brief = get("task_description") or output.get("description") or messages.brief_in(messages.native(given))
    content = {
        "brief": as_text(brief) if brief or given else step.content.get("brief"),
        "answer": as_text(output["raw"]) if "raw" in output else step.content.get("answer"),
        "description": as_text(get("agent.goal") or agent.get("goal")),
    }
    return Step(outline, step.facts, content)
