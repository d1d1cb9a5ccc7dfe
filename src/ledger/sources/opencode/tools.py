"""Parses opencode's tool parts: the call, its outcome, and what it carried between agents."""

import re
from collections.abc import Iterator

from ledger.entry_fields import Decider
from ledger.events import Outcome
from ledger.sources.opencode.sessions import task_of
from ledger.sources.records import Record, as_name, as_text, lookup
from ledger.sources.transcript.items import (
    FRESH_IN_THE_SAME_PROCESS,
    Called,
    Delegated,
    Place,
    Reported,
    Returned,
    Sent,
    questions_and_answers,
)

NOTE_OPENING = "\n\n<ledger-note>"
"""How the ledger's plugin sets its note off from the answer that it is appended to."""
_REPORT = re.compile(
    r'<task id="([^"]+)" state="(\w+)">\n(?:<summary>.*?</summary>\n)?'
    r"<task_(result|error)>\n(.*)\n</task_\3>\n</task>",
    re.DOTALL,
)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
_REJECTED = "The user rejected permission"
_FEEDBACK = " with the following feedback: "
_ENDINGS: dict[str, tuple[Outcome, Decider | None]] = {
    "The user has specified a rule": ("denied", "policy"),
    "Subagent depth limit reached": ("denied", "policy"),
    "Model tried to call unavailable tool": ("denied", "policy"),
    _REJECTED: ("denied", "human"),
    "The user dismissed this question": ("denied", "human"),
    "Tool execution aborted": ("interrupted", None),
    "Task cancelled": ("interrupted", None),
    "Cancelled": ("interrupted", None),
}


def called(part: Record, place: Place, under: str | None) -> Called:
    tool, arguments = part["tool"], part["state"].get("input")
    if tool == "invalid":  # opencode's stand-in for a call that it refused. The arguments are lost.
        tool, arguments = as_text(lookup(arguments, "tool")) or tool, None
    targets = tuple(_PATCHED_FILE.findall(as_text(lookup(arguments, "patchText")) or "")) or None
    return Called(
        part["id"], place, [tool, arguments], tool=tool, arguments=arguments, targets=targets, under=under
    )


def returned(part: Record, place: Place) -> Returned:
    state = part["state"]
    error = lookup(state, "input", "error") if part["tool"] == "invalid" else state.get("error")
    output = None if error else state.get("output")
    outcome: Outcome = "error" if error or state["status"] == "error" else "ok"
    if part["tool"] == "bash" and lookup(state, "metadata", "exit"):
        outcome = "error"
    elif part["tool"] == "task" and output:
        output = _without_note(output)
    outcome, decider = next(
        (ending for opening, ending in _ENDINGS.items() if (error or "").startswith(opening)), (outcome, None)
    )
    call = part["id"]
    return Returned(
        call,
        place,
        [output, error],
        call=call,
        outcome=outcome,
        decided_by=decider,
        output=output,
        error=error,
    )


def human_input(part: Record) -> str | None:
    """The reason that the human gave for a refusal, or their answers to the agent's questions."""
    state = part["state"]
    if (error := state.get("error") or "").startswith(_REJECTED):
        return error.partition(_FEEDBACK)[2] or None
    if part["tool"] != "question" or not (answers := lookup(state, "metadata", "answers")):
        return None
    pairs = zip(state["input"]["questions"], answers, strict=False)
    return questions_and_answers((each["question"], ", ".join(said)) for each, said in pairs if said) or None


def child_of(part: Record) -> str | None:
    return as_text(lookup(part, "state", "metadata", "sessionId")) if part["tool"] == "task" else None


def request(part: Record, child: str, place: Place, under: str | None) -> Delegated | Sent:
    """A spawn, or a follow-up. With a `task_id` that names no session, opencode starts a new one."""
    asked, brief = part["state"]["input"], part["state"]["input"]["prompt"]
    if asked.get("task_id") == child:
        return Sent(part["id"], place, to=task_of(child), text=brief)
    role = as_name(asked.get("subagent_type"))
    facts = {"role": role, "purpose": as_text(asked.get("description"))}
    return Delegated(
        part["id"],
        place,
        [child, brief],
        call=part["id"],
        child=task_of(child),
        source_id=child,
        role=role,
        brief=brief,
        context=FRESH_IN_THE_SAME_PROCESS,
        facts=facts | {"background": bool(asked.get("background"))},
        under=under,
    )


def reports(record: str, text: str, place: Place) -> Iterator[Reported]:
    """The report in a task's output or in a synthetic message. While a child runs, that is boilerplate."""
    if (found := _REPORT.match(_without_note(text))) and found[2] != "running":
        child = task_of(found[1])
        if found[2] == "completed":
            yield Reported(record, place, child=child, text=found[4] or None, once=True)
        else:
            yield Reported(record, place, child=child, text=None, status="failed")


def _without_note(text: str) -> str:
    answer, opening, note = text.rpartition(NOTE_OPENING)
    return answer if opening and "</task>" not in note.split("\n") else text
