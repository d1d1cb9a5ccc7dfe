"""Handles records of types that a parser does not know."""

from ledger.sources.reader import Unrecognised
from ledger.sources.transcript.items import Items, NotUnderstood, Place

_WORDS = {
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
_DEEPEST = 3


def unknown_record(record_type: str, record: object, place: Place) -> Items:
    """Count an unknown record. If it holds text, it could be an instruction or a delivery, and is a gap."""
    yield Unrecognised(record_type)
    if _holds_words(record, _DEEPEST):
        yield NotUnderstood("", place, reason=f"a record of the unknown type {record_type}")


def _holds_words(value: object, depth: int) -> bool:
    if not depth or not isinstance(value, dict):
        return False
    return any((key in _WORDS and member) or _holds_words(member, depth - 1) for key, member in value.items())
