"""Finds where a session's own history begins. `--fork-session` starts a file with a copy of another's."""

from dataclasses import dataclass
from pathlib import Path

from ledger.sources.claude_code.layout import records
from ledger.sources.claude_code.messages import Instruction, Report, read_message
from ledger.sources.records import MISSHAPEN, Record, lookup


@dataclass(frozen=True)
class Beginning:
    line: int | None = 1
    """None while the file holds nothing that is known to be its own."""
    copied_from: str | None = None
    has_copy: bool = False


def find_beginning(log: Path, session: str) -> Beginning:
    """Not every copied record is marked, so the copy runs to the first prompt after the last mark."""
    prompt: int | None = None
    original: str | None = None
    has_copy = False
    for line, record in records(log):
        kind = record.get("type")
        if (named := _original(record, session)) or _is_relabelled_prompt(record):
            prompt, original, has_copy = None, named or original, True
        elif kind == "user" and prompt is None and _opens_turn(record):
            prompt = line
        # Requests are never copied. Replies are, and in 2.0 without a mark.
        elif kind == "api-request" or (kind == "assistant" and (prompt or not has_copy)):
            return (
                Beginning(prompt or line, original, True)
                if original or (has_copy and prompt)
                else Beginning()
            )
    return Beginning(prompt, original, has_copy) if has_copy or not prompt else Beginning()


def _original(record: Record, session: str) -> str | None:
    named = (
        record.get("requestSessionId") or lookup(record, "forkedFrom", "sessionId") or record.get("sessionId")
    )
    return named if "uuid" in record and isinstance(named, str) and named != session else None


def _is_relabelled_prompt(record: Record) -> bool:
    """A copy's `promptId` is overwritten, and its `turnPromptId` is not."""
    prompt, turn = record.get("promptId"), record.get("turnPromptId")
    return bool(prompt and turn and prompt != turn)


def _opens_turn(record: Record) -> bool:
    try:
        return isinstance(read_message(record, in_child=False), Instruction | Report)
    except MISSHAPEN:
        return False
