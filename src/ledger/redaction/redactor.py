"""Replaces secrets with markers, in text and in JSON values. Everything else is unchanged."""

import base64
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ledger.redaction.patterns import KEY_PATTERNS, TEXT_PATTERNS, SecretPattern

KEY_LABEL = "PRIVATE KEY"
_SHORT = 64
# Bounded, or a long row of tokens with nothing between them would take quadratic time.
_MAX_PASSES = 5
# A smaller number under a name such as `tests_pass` is a count.
_SMALLEST_PIN = 1000
_MARKER = SecretPattern("", ("[redacted:",), r"(?a)\[REDACTED:[\w-]{1,40}\]")

_Found = tuple[int, int, int]
"""A secret's start, the rank of its pattern, and its end."""


def marker(name: str) -> str:
    return f"[REDACTED:{name}]"


class Redactor:
    """Finds secrets by the built-in patterns and the user's own, and replaces each with a marker.

    One Aho-Corasick search finds all keywords, and a pattern is tried only where its keyword occurs.
    """

    def __init__(self, patterns: Mapping[str, str]) -> None:
        """`patterns` are the user's own, by the name for their marker."""
        own = [SecretPattern(name, (), pattern, anywhere=True) for name, pattern in patterns.items()]
        self._patterns = [_MARKER, *TEXT_PATTERNS, *own]
        self._always = [rank for rank, pattern in enumerate(self._patterns) if not pattern.keywords]
        keywords = [
            (keyword.encode(), rank)
            for rank, pattern in enumerate(self._patterns)
            for keyword in pattern.keywords
        ]
        self._keywords = BytesAhoCorasick(
            [keyword for keyword, _ in keywords], implementation=Implementation.DFA
        )
        self._rank_of_keyword = [rank for _, rank in keywords]
        self._pattern_of_keyword = [self._patterns[rank] for _, rank in keywords]
        self._redact_short = lru_cache(4096)(self._redact)  # Keys and names recur in every event.

    def text(self, text: str) -> str:
        return self._redact_short(text) if len(text) <= _SHORT else self._redact(text)

    def data(self, data: bytes) -> bytes:
        """Redact bytes. Those that are not UTF-8 pass through, and do not hide the text around them."""
        return self.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def json(self, value: Any, named: SecretPattern | None = None) -> Any:
        """Redact a JSON value. `named` is the kind of secret that the value's key announces."""
        if isinstance(value, str):
            value = self.text(value)
            return marker(named.name) if named and named.is_secret(value) else value
        if isinstance(value, dict):
            return self._object(value, named)
        if isinstance(value, list):
            return [self.json(member, named) for member in self._without_key_lines(value)]
        if named and isinstance(value, int) and value >= _SMALLEST_PIN and named.is_secret(str(value)):
            return marker(named.name)
        return value

    def keywords_in(self, data: bytes) -> list[int] | None:
        """The places where a secret may be. None if it may be anywhere, as with the user's own patterns."""
        if self._always:
            return None
        return [at for _, at, _ in self._keywords.find_matches_as_indexes(data.lower(), overlapping=True)]

    @staticmethod
    def announces_secret(key: str) -> bool:
        """Whether a value under this key may be a secret for that reason alone."""
        return _announced_by(key[-_SHORT:]) is not None

    def _without_key_lines(self, members: list[Any]) -> list[Any]:
        """Redact a private key that is split into a list of lines, as in a patch or a notebook."""
        lines = [member for member in members if isinstance(member, str)]
        if len(lines) < len(members) or not any(KEY_LABEL in line for line in lines):
            return members
        clean = self.text("\n".join(lines))
        is_split_key = clean != "\n".join(map(self.text, lines))
        return clean.split("\n") if is_split_key else members

    def _object(self, members: dict[str, Any], named: SecretPattern | None) -> dict[str, Any]:
        if "base64" in members and (data := _as_bytes(members)) is not None:
            text = data.decode(errors="surrogateescape")
            if (clean := self.json(text, named)) != text:
                return {"base64": base64.b64encode(clean.encode(errors="surrogateescape")).decode()}
        values = {key: self.json(member, _announced_by(key[-_SHORT:])) for key, member in members.items()}
        return rekeyed(values, self.text)

    def _redact(self, text: str) -> str:
        """Redact until nothing changes: a marker can expose a secret that was glued to the one before."""
        for _ in range(_MAX_PASSES):
            if not (found := self._find(text)) or (clean := self._replace(text, found)) == text:
                break
            text = clean
        return text

    def _find(self, text: str) -> list[_Found]:
        lowered = text.encode("ascii", "replace").lower()  # One byte for each character, so places agree.
        hits = self._keywords.find_matches_as_indexes(lowered, overlapping=True)
        # Most keywords, such as the word "token", lead nowhere.
        if not self._always and not any(
            self._pattern_of_keyword[keyword].may_begin(text, at) for keyword, at, _ in hits
        ):
            return []
        keywords_at: dict[int, list[int]] = {rank: [] for rank in self._always}
        for keyword, start, _ in hits:
            keywords_at.setdefault(self._rank_of_keyword[keyword], []).append(start)
        return [
            (start, rank, end)
            for rank, starts in keywords_at.items()
            for start, end in self._patterns[rank].spans(text, starts)
        ]

    def _replace(self, text: str, found: list[_Found]) -> str:
        """Replace what was found. Overlapping secrets share a marker, and an existing marker stays."""
        pieces: list[str] = []
        done = 0
        for start, rank, end in sorted(found):
            if start >= done:
                pattern = self._patterns[rank]
                pieces += text[done:start], text[start:end] if pattern is _MARKER else marker(pattern.name)
            done = max(done, end)
        return "".join(pieces) + text[done:]


def rekeyed(members: dict[str, Any], redact: Callable[[str], str]) -> dict[str, Any]:
    """The object with its keys redacted. Keys that become equal are numbered, so that no member is lost."""
    renamed: dict[str, Any] = {}
    for original, member in members.items():
        key = redact(original)
        while key != original and (key in renamed or key in members):
            key += f"#{len(renamed) + 1}"
        renamed[key] = member
    return renamed


def _as_bytes(members: dict[str, Any]) -> bytes | None:
    """The bytes in `{"base64": ...}`, which is how the recorder stores a process's output."""
    if len(members) != 1 or not isinstance(encoded := members.get("base64"), str):
        return None
    try:
        return base64.b64decode(encoded, validate=True)
    except ValueError:
        return None


@lru_cache(4096)
def _announced_by(key: str) -> SecretPattern | None:
    return next(
        (pattern for pattern in KEY_PATTERNS if re.search(rf"(?i)(?:{pattern.pattern})\Z", key)), None
    )
