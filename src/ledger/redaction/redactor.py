"""Replaces secrets with markers, in text and in JSON values. Everything else is unchanged."""

import base64
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ledger.redaction import markers
from ledger.redaction.escapes import Unescaped, escaped_parts
from ledger.redaction.markers import marker
from ledger.redaction.names import NamedValues, SecretName, announced_by, is_value_of
from ledger.redaction.patterns import PROGRAMS, TEXT_PATTERNS, Secret, SecretPattern

KEY_LABEL = "PRIVATE KEY"
_SHORT = 64
_MAX_HARMLESS = 16384
# Bounded, or a long row of tokens with nothing between them would take quadratic time.
_MAX_PASSES = 5
_MAX_ESCAPE_LEVELS = 8
# A smaller number under a name such as `has_password` is a count or a flag.
_SMALLEST_PIN = 1000
_MARKER = SecretPattern("", (markers.OPENING.lower(),), markers.PATTERN)
# The members of an object such as {"name": "DB_PASSWORD", "value": "…"}.
_NAME_MEMBERS = ("name", "Name", "key", "Key", "ParameterKey")
_VALUE_MEMBERS = ("value", "Value", "ParameterValue")

_Found = tuple[int, int, Secret]
"""A secret after its start and the rank of its pattern, by which it is sorted."""


class Redactor:
    """Finds secrets by the built-in patterns and the user's own, and replaces each with a marker.

    One Aho-Corasick search finds all keywords, and a pattern is tried only where its keyword occurs.
    """

    def __init__(self, patterns: Mapping[str, str]) -> None:
        """`patterns` are the user's own, by the name for their marker."""
        own = [SecretPattern(name, (), pattern, anywhere=True) for name, pattern in patterns.items()]
        self._patterns: list[SecretPattern | NamedValues] = [_MARKER, *TEXT_PATTERNS, NamedValues(), *own]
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
        prefixes = [tuple(map(str.encode, pattern.prefixes)) or (b"",) for pattern in self._patterns]
        self._prefixes_of_keyword = [prefixes[rank] for _, rank in keywords]
        self._redact_short = lru_cache(4096)(self._redact)  # Keys and names recur in every event.
        self._read_short_key = lru_cache(4096)(self._read_key)
        # An import meets a text in its fingerprint, its event and its original. Hashes keep none of it.
        self._harmless: set[tuple[int, int]] = set()

    def text(self, text: str) -> str:
        if len(text) <= _SHORT:
            return self._redact_short(text)
        if (key := (hash(text), len(text))) in self._harmless:
            return text
        if (clean := self._redact(text)) == text:
            if len(self._harmless) >= _MAX_HARMLESS:
                self._harmless.clear()
            self._harmless.add(key)
        return clean

    def data(self, data: bytes) -> bytes:
        """Redact bytes. Those that are not UTF-8 pass through, and do not hide the text around them."""
        return self.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def json(self, value: Any, named: SecretName | None = None) -> Any:
        """Redact a JSON value. `named` is the kind of secret that the value's key announces."""
        if isinstance(value, str):
            value = self.text(value)
            return marker(named.name) if named and named.is_secret(value) else value
        if isinstance(value, dict):
            return self._object(value, named)
        if isinstance(value, list):
            return [self.json(member, named) for member in self._without_split_secrets(value)]
        if named and isinstance(value, int) and value >= _SMALLEST_PIN and named.is_secret(str(value)):
            return marker(named.name)
        return value

    def keywords_in(self, data: bytes) -> list[int] | None:
        """The places where a secret may be. None if it may be anywhere, as with the user's own patterns."""
        if self._always:
            return None
        return [at for _, at in self._hits(data)]

    @staticmethod
    def announces_secret(text: str) -> bool:
        """Whether this key, option or program can make a secret of another string in the same JSON value."""
        return announced_by(text) is not None or _is_program(text)

    def _without_split_secrets(self, members: list[Any]) -> list[Any]:
        """Redact what shows only across the strings of a list: a key's lines, a pair, a command's words."""
        if len(members) < 2 or not all(isinstance(member, str) for member in members):
            return members
        if any(KEY_LABEL in line for line in members):
            clean = self.text("\n".join(members))
            return clean.split("\n") if clean != "\n".join(map(self.text, members)) else members
        if len(members) == 2 and (named := announced_by(members[0])) and is_value_of(named, members[1]):
            return [members[0], marker(named.name)]
        if any(word.startswith("-") or word == "set" for word in members) and any(
            map(self.announces_secret, members)
        ):
            return self._arguments(members)
        return members

    def _arguments(self, words: list[str]) -> list[str]:
        """Redact a command's words as the line that they make."""
        line = " ".join(word.replace(" ", "_") for word in words)
        found = sorted(self._find(line), reverse=True)
        clean = []
        for word, end in zip(words, accumulate(len(word) + 1 for word in words), strict=True):
            begin, own = end - len(word) - 1, []
            while found and found[-1][0] < end:
                start, rank, secret = found.pop()
                own.append((start - begin, rank, secret._replace(end=secret.end - begin)))
            # A word with blanks may be a script, which is redacted as the text that it is.
            is_value = " " not in word or (own and own[0][0] == 0)
            clean.append(_replaced(word, own) if is_value else word)
        return clean

    def _object(self, members: dict[str, Any], named: SecretName | None) -> dict[str, Any]:
        if "base64" in members and (data := _as_bytes(members)) is not None:
            text = data.decode(errors="surrogateescape")
            if (clean := self.json(text, named)) != text:
                return {"base64": base64.b64encode(clean.encode(errors="surrogateescape")).decode()}
        values, has_secret_key = {}, False
        for key, member in members.items():
            is_secret, named = self._read_short_key(key) if len(key) <= _SHORT else self._read_key(key)
            values[key] = self.json(member, _named_beside(members) if key in _VALUE_MEMBERS else named)
            has_secret_key |= is_secret
        return rekeyed(values, self.text) if has_secret_key else values

    def _read_key(self, key: str) -> tuple[bool, SecretName | None]:
        """Whether a key holds a secret itself, and the kind that it announces."""
        return self._redact(key) != key, announced_by(key)

    def _redact(self, text: str) -> str:
        """Redact until nothing changes: a marker can expose a secret that was glued to the one before."""
        for _ in range(_MAX_PASSES):
            if not (found := self._find(text)) or (clean := _replaced(text, found)) == text:
                break
            text = clean
        return text

    def _hits(self, data: bytes) -> list[tuple[int, int]]:
        """The number and place of each keyword. A vendor's prefix counts only in its own case."""
        found = self._keywords.find_matches_as_indexes(data.lower(), overlapping=True)
        prefixes = self._prefixes_of_keyword
        return [(keyword, at) for keyword, at, _ in found if data.startswith(prefixes[keyword], at)]

    def _find(self, text: str, levels: int = _MAX_ESCAPE_LEVELS) -> list[_Found]:
        """The secrets in a text as it is, and as it reads with each level of escapes undone."""
        data = text.encode("ascii", "replace")  # One byte for each character, so places agree.
        hits = self._hits(data)
        keywords_at: dict[int, list[int]] = {rank: [] for rank in self._always}
        for keyword, start in hits:
            keywords_at.setdefault(self._rank_of_keyword[keyword], []).append(start)
        found = [
            (secret.start, rank, secret)
            for rank, starts in keywords_at.items()
            for secret in self._patterns[rank].find(text, starts)
        ]
        places = None if self._always else [at for _, at in hits]
        for offset, part in escaped_parts(text, places) if levels else ():
            plain = Unescaped(part)
            for _, rank, secret in self._find(plain.text, levels - 1) if plain.text != part else ():
                start, end = (offset + at for at in plain.span_in_source(secret.start, secret.end))
                found.append((start, rank, Secret(start, end, secret.name)))
        return found


def _replaced(text: str, found: list[_Found]) -> str:
    """Replace what was found. Overlapping secrets share a marker, and an existing marker stays."""
    pieces: list[str] = []
    done = 0
    for start, _, secret in sorted(found):
        if start >= done:
            pieces += text[done:start], marker(secret.name) if secret.name else text[start : secret.end]
        done = max(done, secret.end)
    return "".join(pieces) + text[done:]


def _is_program(word: str) -> bool:
    return len(word) <= _SHORT and word.rpartition("/")[2].startswith(PROGRAMS)


def _named_beside(members: dict[str, Any]) -> SecretName | None:
    names = (members.get(key) for key in _NAME_MEMBERS)
    return next((announced_by(name) for name in names if isinstance(name, str)), None)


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
