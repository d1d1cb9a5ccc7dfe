"""Compares two redacted values whose patterns may have differed, as after an upgrade or a new setting."""

import re
from typing import Any

from ledger.redaction import markers, names
from ledger.redaction.patterns import TEXT_PATTERNS
from ledger.redaction.redactor import Redactor

# Patterns differ on where in a word a secret ends, so the rest of the word counts as part of it.
_HIDDEN = re.compile(rf"""{markers.PATTERN}[^\s"'`]*""")
_BUILT_IN = {pattern.name for pattern in TEXT_PATTERNS} | names.marker_names()


def same_but_for_secrets(one: Any, other: Any, redactor: Redactor) -> bool:
    """Whether two JSON values can be redactions of the same one. A change within a secret does not show."""
    return bool(one == other) or _agree(redactor.json(one), redactor.json(other))


def _agree(one: Any, other: Any) -> bool:
    if one == other:
        return True
    if isinstance(one, dict) and isinstance(other, dict):
        if one.keys() == other.keys():
            return all(_agree(one[key], other[key]) for key in one)
        return _agree(list(map(list, one.items())), list(map(list, other.items())))
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_agree, one, other))
    if isinstance(one, str | int) and isinstance(other, str | int):
        return _can_hide(str(one), str(other)) or _can_hide(str(other), str(one))
    return False


def _can_hide(redacted: str, text: str) -> bool:
    """Whether the first text is the second with some parts replaced by markers."""
    first, *rest = _HIDDEN.split(redacted)
    if not rest or not text.startswith(first):
        return False
    at, before = len(first), first
    for number, (name, after) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1):
        is_last = number == len(rest) // 2
        end = len(text) - len(after) if is_last else text.find(after, at)
        if end < at or not text.startswith(after, end) or not _may_be_secret(text[at:end], name, before):
            return False
        at, before = end + len(after), after
    return True


def _may_be_secret(text: str, name: str, before: str) -> bool:
    """Whether a marker may stand for this text. Any more would let an edit hide behind it."""
    if name not in _BUILT_IN or not re.search(r"\s", text):
        return True
    quote = before[-1:]
    return quote in ('"', "'", "`") and quote not in text and "\n" not in text
