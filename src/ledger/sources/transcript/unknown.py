"""Handles records of types that a parser does not know."""

from ledger.sources.reader import Unrecognised
from ledger.sources.transcript.items import Items, NotUnderstood, Place

_TEXT_KEYS = {
    "message",
    "content",
    "prompt",
    "text",
    "body",
    "input",
    "objective",
    "instructions",
    "result",
    "answer",
}
_MAX_DEPTH = 3


def unknown_record(record_type: str, record: object, place: Place) -> Items:
    """Count an unknown record. If it holds text, it could be an instruction or a delivery, and is a gap."""
    yield Unrecognised(record_type)
    if _has_text(record, _MAX_DEPTH):
        yield NotUnderstood("", place, reason=f"a record of the unknown type {record_type}")


def _has_text(value: object, depth: int) -> bool:
    if not depth or not isinstance(value, dict):
        return False
    return any(
        (key in _TEXT_KEYS and member) or _has_text(member, depth - 1) for key, member in value.items()
    )
