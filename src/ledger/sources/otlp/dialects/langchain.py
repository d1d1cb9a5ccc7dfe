"""Reads LangChain's graphs and tool outputs, which OpenInference and OpenLLMetry record alike."""

from typing import Any

from ledger.sources.otlp import messages
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_text, first, mapping, members, objects
from ledger.sources.records import as_name


def chain(outline: Outline, name: str, metadata: dict[str, Any], inputs: Any, outputs: Any) -> Step:
    """A runnable: an agent, a graph over messages, or any other workflow."""
    outline.role, outline.name = "workflow", as_name(name)
    inputs, outputs = mapping(inputs), mapping(outputs)
    is_unnamed_agent = name == "LangGraph" and metadata.get("ls_integration") == "langchain_create_agent"
    if name == metadata.get("lc_agent_name") or is_unnamed_agent:
        outline.role, outline.states_brief, outline.states_answer = "agent", True, True
    elif "messages" in inputs and (outline.failed or "messages" in outputs):
        outline.is_graph = True
    else:
        return Step(outline)
    # An agent in a tool has this trigger too, but as a child it is no turn in any case.
    outline.is_turn = "__pregel_push" not in str(metadata.get("langgraph_triggers"))
    given, said = messages.native(inputs), messages.native(outputs)
    answer = as_text(outputs.get("structured_response"))
    answers = answer is not None or (not said and not outline.failed)
    if answer is None and said and said[-1].role == "assistant" and not said[-1].calls:
        answers, answer = True, said[-1].text
    others = any(each.role == "assistant" and each.author not in (None, outline.name) for each in given)
    facts = {"answers": answers, "context": "inherited" if others else messages.context_in(given)}
    return Step(outline, facts, {"brief": messages.brief_in(given), "answer": answer})


def tool_output(outline: Outline, output: Any) -> Any:
    """A tool's output without the message or the command around it. Notes an error in the outline."""
    fields = mapping(output)
    if "goto" in fields:
        fields = next(reversed(objects(members(mapping(fields.get("update")).get("messages")))), {})
    message = mapping(first(fields, "data", "kwargs")) or fields
    if "tool" not in (fields.get("type"), message.get("type")):
        return output
    outline.failed |= message.get("status") == "error"
    return message.get("content")
