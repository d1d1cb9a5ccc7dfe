"""Reads OpenLLMetry's spans: those of its decorators, and of its instrumentation of LangChain.

Its model calls follow the GenAI conventions.
"""

from ledger.config.instrumentations import instrumentation_of
from ledger.sources.otlp.dialects import gen_ai, langchain
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_label, as_text, call_arguments, decoded, first, mapping
from ledger.sources.records import as_name

_PROPERTY = "traceloop.association.properties."
_INPUT, _OUTPUT = "traceloop.entity.input", "traceloop.entity.output"


def read(span: Span, outline: Outline) -> Step:
    attributes = span.attributes
    properties = {
        name.removeprefix(_PROPERTY): value
        for name, value in attributes.items()
        if name.startswith(_PROPERTY)
    }
    name = as_name(first(attributes, "traceloop.entity.name", "gen_ai.agent.name")) or span.name
    if instrumentation_of(span.scope).runtime == "langgraph":
        step = _of_langchain(span, outline, name, properties)
    elif gen_ai.OPERATION in attributes:
        step = gen_ai.read(span, outline)
        if outline.may_be_handed_to:  # An agent that another runs as a tool looks like a top agent.
            outline.author = None
    else:
        step = _decorated(span, outline, name)
    if outline.role in ("agent", "workflow"):
        outline.conversation = as_label(first(properties, "session_id", "thread_id", "conversation_id"))
    if outline.role == "agent" and (person := as_label(properties.get("user_id"))):
        step.content["person"] = person
    return step


def _of_langchain(span: Span, outline: Outline, name: str, metadata: dict[str, object]) -> Step:
    get = span.attributes.get
    given, returned = mapping(get(_INPUT)), mapping(get(_OUTPUT))
    match get("traceloop.span.kind"):
        case None:  # A second span around a graph, or beside it, which has only the conversation's id.
            outline.role, outline.name = "workflow", name
            return Step(outline)
        case "tool":
            outline.role = "tool"
            output = langchain.tool_output(outline, returned.get("output"))
            return Step(
                outline, {"tool": name}, {"arguments": first(given, "inputs", "input_str"), "output": output}
            )
    if graph := _cut_off_graph(span, name, metadata):
        outline.role, outline.name = "workflow", name
        outline.actor = as_name(f"{graph} {metadata.get('lc_agent_name')}")
        return Step(outline)
    return langchain.chain(outline, name, metadata, given.get("inputs"), returned.get("outputs"))


def _cut_off_graph(span: Span, name: str, metadata: dict[str, object]) -> str | None:
    """The namespace of the agent that this span is a piece of, if a tool left that agent running.

    The tool's end also ends the agent's span, with no status. Its later nodes then look like workflows.
    """
    get, namespace = span.attributes.get, str(metadata.get("langgraph_checkpoint_ns", ""))
    if name == metadata.get("langgraph_node") and get("traceloop.span.kind") == "workflow":
        return namespace.rpartition("|")[0]
    has_ended = get("gen_ai.task.status") or get(_OUTPUT) or span.status == "error"
    is_cut_off = name == metadata.get("lc_agent_name") and get("gen_ai.task.id") and not has_ended
    return namespace if is_cut_off else None


def _decorated(span: Span, outline: Outline, name: str) -> Step:
    get = span.attributes.get
    arguments, output = call_arguments(get(_INPUT)), decoded(get(_OUTPUT))
    match get("traceloop.span.kind"):
        case "tool":
            outline.role = "tool"
            return Step(outline, {"tool": name}, {"arguments": arguments, "output": output})
        case "agent":
            if isinstance(arguments, dict) and len(arguments) == 1:
                (arguments,) = arguments.values()
            brief, answer = as_text(arguments or None), as_text(output)
            outline.role, outline.name = "agent", name
            outline.states_brief, outline.states_answer = brief is not None, answer is not None
            return Step(outline, {"answers": answer is not None}, {"brief": brief, "answer": answer})
        case "workflow":
            outline.role, outline.name = "workflow", as_name(get("traceloop.workflow.name")) or name
    return Step(outline)
