"""Reads Claude Code's own spans. A subagent has none: its calls name it, below the call that started it."""

from ledger.sources.claude_code.messages import Instruction, read_messages
from ledger.sources.otlp.dialects import gen_ai
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_count, as_label, as_text, first
from ledger.sources.records import as_name
from ledger.sources.runtimes import runtimes

_ARGUMENTS = {"file_path": "file_path", "full_command": "command", "subagent_type": "subagent_type"}
_DECIDERS = {"config": "policy", "hook": "hook", "user_reject": "human", "user_abort": "human"}


def read(span: Span, outline: Outline) -> Step:
    get = span.attributes.get
    match get("span.type"):
        case "interaction":
            return _turn(span, outline)
        case "llm_request":
            outline.actor = as_label(get("agent_id"))
            return _model(span, outline)
        case "tool":
            outline.actor = as_label(get("agent_id"))
            return _tool(span, outline)
        case "tool.execution" if outline.failed or get("success") is False:
            outline.role = "detail"
            return Step(outline, {"outcome": "error"}, {"error": as_text(get("error"))})
        case "tool.blocked_on_user" if get("decision") == "reject":
            outline.role = "detail"
            return Step(outline, {"outcome": "denied", "decided_by": _DECIDERS.get(str(get("source")))})
    return Step(outline)


def _turn(span: Span, outline: Outline) -> Step:
    """A turn begins with the human's prompt, or with a notice that a subagent has finished."""
    outline.role, outline.states_brief = "agent", True
    if (prompt := as_text(span.attributes.get("user_prompt"))) is None:
        outline.author = None
        return Step(outline)
    said = (each for each in read_messages({}, prompt, in_child=False) if isinstance(each, Instruction))
    if instruction := next(said, None):
        outline.author = instruction.author
        return Step(outline, {}, {"brief": instruction.text})
    outline.continues = True
    return Step(outline)


def _model(span: Span, outline: Outline) -> Step:
    exchange, get = gen_ai.exchange_in(span), span.attributes.get
    exchange.model = exchange.model or get("model")
    exchange.finish_reason = exchange.finish_reason or get("stop_reason")
    # These three do not overlap.
    inputs = [as_count(get(name)) for name in ("input_tokens", "cache_read_tokens", "cache_creation_tokens")]
    if inputs[0] is not None:
        exchange.input_tokens, exchange.cached_tokens = sum(filter(None, inputs)), inputs[1]
        exchange.output_tokens, exchange.cache_write_tokens = get("output_tokens"), inputs[2]
    outline.failed |= get("success") is False
    return exchange.as_step(outline)


def _tool(span: Span, outline: Outline) -> Step:
    attributes, runtime = span.attributes, runtimes()["claude-code"]
    outline.role, outline.name = "tool", as_name(attributes.get("subagent_type"))
    tool = as_name(first(attributes, "gen_ai.tool.name", "tool_name")) or "unknown"
    shown = next((event.attributes for event in span.events if event.name == "tool.output"), {})
    arguments = {name: attributes[key] for key, name in _ARGUMENTS.items() if key in attributes}
    effect, path = runtime.effects.get(tool), as_text(attributes.get("file_path"))
    content = {
        "arguments": arguments or None,
        # For a write, `content` is what was written.
        "output": first(shown, "output", "content") if effect != "write" else None,
        "targets": [path] if path else None,
    }
    return Step(outline, {"tool": tool, "effect": effect, "connector": runtime.is_connector(tool)}, content)
