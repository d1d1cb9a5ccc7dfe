"""Parses Claude Code's tool results: the outcome, and any text that the human added."""

import re
from collections.abc import Iterator

from ledger.entry_fields import Decider
from ledger.events import Outcome
from ledger.sources.claude_code.messages import INTERRUPTED, text_of
from ledger.sources.claude_code.replies import fingerprint_input
from ledger.sources.records import Record, as_text, lookup
from ledger.sources.transcript.items import Place, Returned, questions_and_answers

_DECIDERS: dict[str, Decider] = {"config": "policy", "hook": "hook", "user": "human"}
# In older versions, only the wording distinguishes a refusal from a failure.
_REFUSALS: dict[str, Decider | None] = {
    "<tool_use_error>Error: No such tool available": "policy",
    "Claude requested permissions to": "policy",
    "The user doesn't want to": "human",
    "Permission for this tool use was denied": None,
    "Permission to use ": None,
}
_REASON = re.compile(
    r"(?:the user said|The user provided the following reason for the rejection):\s*(.+)", re.S
)
# Claude Code's own text for when the human chose to discuss a question first.
_NO_REASON = "The user wants to clarify these questions."
_ANSWERED = re.compile(r'^\s*- "(.*)"\n\s*Answer: (.*)$', re.M)
_ANSWERS = re.compile(r'"((?:[^"]|"(?!=))*)"="(.*?)"(?=, "|\. |\.?$| user notes:| selected )', re.S)


def returned(call: str, place: Place, block: Record, record: Record) -> Returned:
    content, failed = block.get("content"), bool(block.get("is_error"))
    error = text_of(content or ()) if failed else None
    outcome, decided_by = _outcome(record, error)
    marks = [record.get(field) for field in ("permissionDecision", "toolDenialKind", "toolCallEnded")]
    return Returned(
        call,
        place,
        fingerprint_input(place, content, failed, marks),
        call=call,
        outcome=outcome,
        decided_by=decided_by,
        output=None if failed else content,
        error=error,
    )


def _outcome(record: Record, error: str | None) -> tuple[Outcome, Decider | None]:
    # The user's decisions have a suffix, as in "user_temporary".
    decider = _DECIDERS.get(str(lookup(record, "permissionDecision", "source")).partition("_")[0])
    if error is None:
        # A message that could not be sent is not flagged as an error.
        return "error" if lookup(record, "toolUseResult", "success") is False else "ok", decider
    if record.get("toolCallEnded") == "stopped_during_run" or error.startswith(INTERRUPTED):
        return "interrupted", None
    if record.get("toolCallEnded") == "target_unavailable":
        return "denied", "policy"
    if record.get("toolDenialKind") == "user-rejected":
        return "denied", "human"
    if record.get("toolDenialKind") or lookup(record, "permissionDecision", "decision") == "reject":
        return "denied", decider
    refusal = next((opening for opening in _REFUSALS if error.startswith(opening)), None)
    return ("denied", _REFUSALS[refusal]) if refusal else ("error", decider)


def human_input(tool: str | None, result: Returned, record: Record) -> str | None:
    """The reason that the human gave for a refusal, or their answers to the agent's questions."""
    if result.outcome == "denied":
        stated = _REASON.search(result.error or "")
        reason = as_text(record.get("userFeedback")) or (stated[1].strip() if stated else None)
        if reason and reason.startswith(_NO_REASON):
            return questions_and_answers(_ANSWERED.findall(reason)) or None
        return reason
    if tool == "AskUserQuestion" and result.outcome == "ok":
        return questions_and_answers(_answers(result, record.get("toolUseResult"))) or None
    return None


def _answers(result: Returned, details: object) -> Iterator[tuple[str, str]]:
    """The human's answers by question. A child's result has no details, so its text is parsed."""
    answers = lookup(details, "answers") or dict(_ANSWERS.findall(text_of(result.output or ())))
    for question, answer in answers.items():
        notes = as_text(lookup(details, "annotations", question, "notes"))
        yield question, f"{answer} ({notes})" if notes else answer
