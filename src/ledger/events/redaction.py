"""Puts markers in the place of secrets, in text and in JSON values. All else comes back whole."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ledger.events.secret_shapes import MEMBERS, SHAPES, Shape

_SHORT = 64


def marker(name: str) -> str:
    return f"[REDACTED:{name}]"


class Redactor:
    def __init__(self, patterns: Mapping[str, str]) -> None:
        """`patterns` are the user's own, by the name for their marker."""
        shapes = [*SHAPES, *(Shape(name, ("",), pattern) for name, pattern in patterns.items())]
        # A marker is the first shape of its name, so whatever matches inside it only yields it again.
        names = dict.fromkeys(shape.name for shape in shapes)
        self._shapes = [*(Shape(name, ("[redacted:",), re.escape(marker(name))) for name in names), *shapes]
        self._ranks_by_clue: dict[str, list[int]] = {}
        for rank, shape in enumerate(self._shapes):
            for clue in shape.clues:
                self._ranks_by_clue.setdefault(clue, []).append(rank)
        self._redact_short = lru_cache(4096)(self._redact)  # Keys and names recur in every event.

    def text(self, text: str) -> str:
        return self._redact_short(text) if len(text) <= _SHORT else self._redact(text)

    def data(self, data: bytes) -> bytes:
        """Bytes that are not UTF-8 pass through, and do not hide the text around them."""
        return self.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def json(self, value: Any, named: Shape | None = None) -> Any:
        """`named` is the kind of secret that the value's key announces."""
        if isinstance(value, dict):
            return {
                key: self.json(member, _announced_by(original[-_SHORT:]))
                for key, (original, member) in zip(self.keys(value), value.items(), strict=True)
            }
        if isinstance(value, list):
            return [self.json(member, named) for member in value]
        if isinstance(value, str):
            value = self.text(value)
        if named and isinstance(value, str | int) and named.is_secret(str(value)):
            return marker(named.name)
        return value

    def keys(self, members: Mapping[str, object]) -> list[str]:
        """Keys that have become alike are numbered, so that no member is lost."""
        keys: dict[str, None] = {}
        for original in members:
            key = self.text(original)
            while key != original and (key in keys or key in members):
                key += f"#{len(keys) + 1}"
            keys[key] = None
        return list(keys)

    def _redact(self, text: str) -> str:
        lowered = text.lower()
        ranks = {
            rank for clue in self._ranks_by_clue if clue in lowered for rank in self._ranks_by_clue[clue]
        }
        found = [(start, rank, end) for rank in ranks for start, end in self._shapes[rank].spans(text)]
        pieces: list[str] = []
        done = 0
        for start, rank, end in sorted(found):
            if start >= done:  # Secrets that overlap share a marker.
                pieces += text[done:start], marker(self._shapes[rank].name)
            done = max(done, end)
        return "".join(pieces) + text[done:]


@lru_cache(4096)
def _announced_by(key: str) -> Shape | None:
    return next((shape for shape in MEMBERS if re.search(rf"(?i)(?:{shape.pattern})\Z", key)), None)
