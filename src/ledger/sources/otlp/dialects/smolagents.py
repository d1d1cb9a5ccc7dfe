"""Reads smolagents' spans, without the template around a managed agent's task and the `final_answer` tool."""

import re
from ast import literal_eval

from ledger.sources.otlp.dialects import open_inference
from ledger.sources.otlp.span import Span
from ledger.sources.otlp.step import Outline, Step
from ledger.sources.otlp.values import as_text, call_arguments, mapping, members, numbered
from ledger.sources.records import as_name

_ANSWER_TOOL = "final_answer"
_BEFORE_TASK = "You have been submitted this task by your manager.\n---\nTask:\n"
_AFTER_TASK = "\n---\nYou're helping your manager"
# A streamed run's output is the `repr` of all its events. With `return_full_result`, it is a record's.
_LAST_EVENT, _FULL_RESULT = "FinalAnswerStep(output=", "RunResult(output="
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")


def read(span: Span, outline: Outline) -> Step:
    if span.attributes.get("tool.name") == _ANSWER_TOOL:
        return Step(outline)
    step = open_inference.read(span, outline)
    match outline.role:
        case "agent":
            return _agent(span, step)
        case "tool":
            arguments = call_arguments(span.attributes.get(open_inference.INPUT))
            return Step(outline, step.facts, step.content | {"arguments": arguments})
        case "model":  # Its tools include `final_answer`. The agent's span lists them too.
            step.facts.pop("offered", None)
    return step


def _agent(span: Span, step: Step) -> Step:
    outline, call = step.outline, mapping(span.attributes.get(open_inference.INPUT))
    outline.name = as_name(span.name.removesuffix(".run"))
    outline.states_brief = outline.states_answer = outline.returns_to_caller = True
    managed = [agent.get("name") for agent in numbered(span.attributes, "smolagents.managed_agents")]
    names = map(as_name, [*members(span.attributes.get("smolagents.tools_names")), *managed])
    facts: dict[str, object] = {
        "offered": [name for name in names if name and name != _ANSWER_TOOL],
        "context": "fresh" if call.get("reset") is True else None,
    }
    answer = step.content.get("answer")
    if answer and call.get("stream") is True:
        _, has_ended, last = answer.rpartition(_LAST_EVENT)
        facts["answers"], answer = bool(has_ended), _leading_string(last) if has_ended else None
    elif answer and answer.startswith(_FULL_RESULT):
        answer = _leading_string(answer.removeprefix(_FULL_RESULT))
    return Step(
        outline, step.facts | facts, {"brief": _unwrapped(as_text(call.get("task"))), "answer": answer}
    )


def _leading_string(python: str) -> str | None:
    try:
        return as_text(literal_eval(string[0])) if (string := _STRING.match(python)) else None
    except (SyntaxError, ValueError):
        return None


def _unwrapped(task: str | None) -> str | None:
    inner, after, _ = (task or "").partition(_BEFORE_TASK)[2].rpartition(_AFTER_TASK)
    return inner if after else task
