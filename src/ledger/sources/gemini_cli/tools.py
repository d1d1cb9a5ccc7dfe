"""Parses Gemini CLI's tool calls: their outcomes, the answers of children, and what the human added."""

import json
import re
from dataclasses import dataclass, replace

from ledger.entry_fields import Decider
from ledger.events import Outcome, Status
from ledger.sources.gemini_cli.layout import task_of
from ledger.sources.gemini_cli.messages import parts_of
from ledger.sources.records import Record, as_name, as_text, lookup, parse_json
from ledger.sources.transcript.items import (
    FRESH_IN_THE_SAME_PROCESS,
    Delegated,
    Place,
    Reported,
    Returned,
    TurnEnded,
    questions_and_answers,
)

SPAWN = "invoke_agent"
FINISHED = ("success", "error", "cancelled")
_HOOK_CONTEXT = "\n\n<hook_context>"
_REPORT = re.compile(r"Subagent '.*?' finished\.\nTermination Reason: (\w+)\nResult:\n(.*)", re.DOTALL)
_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]\d*$", re.MULTILINE)
_STATUS_CHARACTERS = 200
_PLAN_FEEDBACK = re.compile(
    r"Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at|\Z)", re.DOTALL
)
_ENDINGS: list[tuple[re.Pattern[str], Outcome, Decider | None]] = [
    (re.compile(r'Unauthorized tool call:|Tool ".*" not found'), "denied", "policy"),
    (re.compile(r"Tool execution .*(denied by policy|requires user confirmation)"), "denied", "policy"),
    (re.compile(r"Tool execution blocked:"), "denied", "hook"),
    (
        re.compile(r"User rejected this|\[Operation Cancelled\].* User (denied|did not allow)"),
        "denied",
        "human",
    ),
    (re.compile(r"\[Operation Cancelled\]"), "interrupted", None),
]


@dataclass
class Call:
    """A call whose result the model has not been given yet."""

    record: str
    tool: str
    arguments: Record
    request: Delegated | None = None
    has_returned: bool = False


def responses_in(content: object) -> dict[str, Record]:
    """The tools' responses by call id. A call's own `result` may hold those of its siblings too."""
    found = (part["functionResponse"] for part in parts_of(content) if "functionResponse" in part)
    return {each.get("id"): each.get("response") or {} for each in found}


def returned(call: Call, response: Record, place: Place, status: str | None = None) -> Returned:
    error, output = response.get("error"), response.get("output", response or None)
    error = error if error is None or isinstance(error, str) else json.dumps(error)
    outcome: Outcome = (
        "interrupted" if status == "cancelled" else "error" if error or status == "error" else "ok"
    )
    if isinstance(output, str):
        output = _without_note(output)
        if call.tool == "run_shell_command" and _EXIT_CODE.search(output[-_STATUS_CHARACTERS:]):
            outcome = "error"
    outcome, decider = next((each[1:] for each in _ENDINGS if each[0].match(error or "")), (outcome, None))
    output, error = (None, _without_note(error)) if error else (output, None)
    return Returned(
        call.record,
        place,
        [output, error],
        call=call.record,
        outcome=outcome,
        decided_by=decider,
        output=output,
        error=error,
    )


def has_note(text: str) -> bool:
    _, opening, context = text.rpartition(_HOOK_CONTEXT)
    return bool(opening) and context.endswith("</hook_context>") and "[ledger] " in context


def _without_note(text: str) -> str:
    return text.rpartition(_HOOK_CONTEXT)[0] if has_note(text) else text


def human_input(call: Call, output: object) -> str | None:
    """The human's answers to the agent's questions, or their reason for rejecting its plan."""
    text = (as_text(output) or "").partition(_HOOK_CONTEXT)[0]
    if call.tool == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.match(text)):
        return feedback[1]
    if call.tool != "ask_user" or not text.startswith("{"):
        return None
    questions, answers = call.arguments["questions"], parse_json(text)["answers"]
    return (
        questions_and_answers((questions[int(at)]["question"], said) for at, said in answers.items()) or None
    )


def answer_in(call: Call) -> str:
    """What a child hands to `complete_task`. A built-in agent names the argument itself, and gives JSON."""
    value = call.arguments.get("result", next(iter(call.arguments.values()), None))
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def request(call: Call, place: Place) -> Delegated:
    role, brief = as_name(call.arguments.get("agent_name")), as_text(call.arguments.get("prompt"))
    return Delegated(
        call.record,
        place,
        [role, brief],
        call=call.record,
        role=role,
        brief=brief,
        context=FRESH_IN_THE_SAME_PROCESS,
        facts={"role": role, "background": False},
        pending=True,
    )


def finished(request: Delegated, agent: object, result: Returned) -> Delegated:
    """The request once its call is over. Only a call that ran to its end names the child."""
    child, (status, reason, _) = as_name(agent), _ending(result.output)
    if result.outcome != "ok":
        status, reason = "interrupted" if result.outcome == "interrupted" else "failed", result.error
    stopped = (
        None if status == "completed" else TurnEnded("stopped", result.place, status=status, reason=reason)
    )
    return replace(request, child=child and task_of(child), source_id=child, pending=False, stopped=stopped)


def report(call: Call, response: Record, place: Place) -> Reported | None:
    if not (child := call.request and call.request.child):
        return None
    status, _, answer = _ending(lookup(response, "output"))
    # A built-in agent's answer is formatted on its way, and a child answers only once.
    return Reported(call.record, place, child=child, text=answer, status=status, verbatim=False)


def _ending(output: object) -> tuple[Status, str | None, str | None]:
    """A child's status, the reason for it, and its answer. The call succeeds also if the child gave up."""
    if not (found := _REPORT.match(text := (as_text(output) or ""))):
        return "completed", None, text or None
    if found[1] != "GOAL":
        return "interrupted" if found[1] == "ABORTED" else "failed", found[1], None
    return "completed", None, found[2].partition(f"\n{_HOOK_CONTEXT}")[0].partition(_HOOK_CONTEXT)[0]
