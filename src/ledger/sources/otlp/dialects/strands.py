"""Reads Strands Agents' spans. A tool's input and output are events, with content in Bedrock's format."""

from ledger.sources.otlp import messages
from ledger.sources.otlp.dialects import gen_ai
from ledger.sources.otlp.dialects.gen_ai_content import choices_in
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import ANY_AGENT, Outline, Step
from ledger.sources.otlp.values import objects, structured

_SWARM_HANDOFF = "handoff_to_agent"
# In a graph, a later node's brief goes on with the answers of the nodes before it.
_FROM_NODES = "\nInputs from previous nodes:\n"


def read(span: Span, outline: Outline) -> Step:
    step = gen_ai.read(span, outline)
    if outline.role == "agent" and "answer" in step.content:  # Strands adds a line break to what was said.
        step.content["answer"] = step.content["answer"].removesuffix("\n")
    if outline.role == "agent" and _FROM_NODES in step.content.get("brief", ""):
        outline.author = None
    if outline.role != "tool":
        return step
    outline.failed |= span.attributes.get("gen_ai.tool.status") == "error"
    if step.facts.get("tool") == _SWARM_HANDOFF:
        outline.handoffs = [ANY_AGENT]
    inputs = (event.attributes.get("content") for event in span.events if event.name == "gen_ai.tool.message")
    outputs = (choice.get("message") for choice in choices_in(span))
    output = structured(step.content.get("output") or next(outputs, None))
    is_text = (blocks := objects(output)) and all(block.keys() == {"text"} for block in blocks)
    content = {
        "arguments": step.content.get("arguments", structured(next(inputs, None))),
        "output": messages.text_of(blocks) if is_text else output,
    }
    return Step(outline, step.facts, content)
