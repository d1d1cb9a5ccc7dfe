"""Parses the outcome of a call. Vibe 2.x states it only in the text that it gives the model."""

import re
from dataclasses import dataclass

from ledger.entry_fields import Decider
from ledger.events import Outcome
from ledger.sources.vibe.legacy.transcript import Line

CANCELLED = "<user_cancellation>"
_WORDINGS: tuple[tuple[str, Outcome, Decider | None], ...] = (
    (f"{CANCELLED}User cancelled", "denied", "human"),
    (CANCELLED, "interrupted", None),
    (r"<tool_error>Tool '[^']*' was denied by hook", "denied", "hook"),
    (r"<tool_error>", "error", None),
    (r"User rejected the tool call", "denied", "human"),
    (r"Command denied: |Tool '[^']*' (blocked by denylist|is permanently disabled)", "denied", "policy"),
    # A result is printed as "field: value" lines.
    (r"\w+: |$", "ok", None),
)
_REPORT = re.compile(r"response: (.*)\nturns_used: \d+\ncompleted: (True|False)\b", re.DOTALL)
_FAILURE = re.compile(r"\n?\[Subagent error: (.*)\]\s*$", re.DOTALL)


@dataclass(frozen=True)
class Report:
    """The result of the `task` tool: all of the child's replies, joined."""

    text: str
    complete: bool
    failure: str | None


def outcome_of(result: Line, *, withheld: bool) -> tuple[Outcome, Decider | None]:
    """A call's outcome, and who decided it.

    `withheld` means that the parent has the tool, but not the child.
    """
    if withheld and "Unknown tool" in result.text:
        return "denied", "policy"
    if isinstance(details := result.record.get("tool_result"), dict):
        return "interrupted" if details.get("cancelled") else "ok", None
    for wording, outcome, decider in _WORDINGS:
        if re.match(wording, result.text):
            return outcome, decider
    # Free text is the reason for a refusal, which a user or a rule may have given.
    return "denied", None


def report_in(result: Line) -> Report | None:
    if not (fields := _REPORT.match(result.text)):
        return None
    response, complete = fields[1], fields[2] == "True"
    if not complete and (failure := _FAILURE.search(response)):
        return Report(response[: failure.start()], complete, failure[1])
    return Report(response, complete, None)
