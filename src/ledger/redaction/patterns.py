"""Loads the patterns in `patterns.toml` and `vendors.toml`, and matches one against a text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ledger.redaction import data
from ledger.redaction.checks import CHECKS, Check

_DATA = data.load("patterns.toml")


class Secret(NamedTuple):
    """Where a secret is in a text, and the name for its marker."""

    start: int
    end: int
    name: str


@dataclass(frozen=True)
class SecretPattern:
    """One kind of secret, and how to find it. `patterns.toml` explains the fields."""

    name: str
    keywords: tuple[str, ...]
    pattern: str
    is_secret: Check = bool
    anywhere: bool = False
    prefixes: tuple[str, ...] = ()
    """For a vendor's token, the keywords in their own case."""

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        """The pattern, compiled at first use: a hook needs few of them, and the agent waits for it."""
        return re.compile(self.pattern)

    def find(self, text: str, keywords_at: Iterable[int]) -> Iterator[Secret]:
        group = self._expression.groupindex.get("secret", 0)
        for match in self._expression.finditer(text) if self.anywhere else self._matches(text, keywords_at):
            if match[group] and self.is_secret(match[group]):
                yield Secret(*match.span(group), self.name)

    def _matches(self, text: str, starts: Iterable[int]) -> Iterator[re.Match[str]]:
        done = 0
        for start in sorted(starts):
            if start >= done and (match := self._expression.match(text, start)):
                done = match.end()
                yield match


def _at_word_start(pattern: str) -> str:
    return f"(?a){_DATA['fragments']['word_start']}(?:{pattern})"


def _of_text(
    name: str,
    keywords: Sequence[str],
    pattern: str,
    check: str | None = None,
    anywhere: bool = False,
    word_start: bool = False,
    program: bool = False,
) -> SecretPattern:
    """A pattern from the keys of one table. A misspelt key raises TypeError."""
    pattern = _at_word_start(pattern) if word_start or (program and not anywhere) else pattern
    return SecretPattern(name, tuple(keywords), pattern, CHECKS[check], anywhere)


def _of_vendor(name: str, prefixes: Sequence[str], rest: str, alone: bool = False) -> SecretPattern:
    pattern = f"{'(?<![_+-])' * alone}(?:{'|'.join(map(re.escape, prefixes))})(?:{rest})"
    keywords = tuple({prefix.lower() for prefix in prefixes})
    return SecretPattern(name, keywords, _at_word_start(pattern), prefixes=tuple(prefixes))


TEXT_PATTERNS = (
    *(_of_vendor(name, **row) for name, rows in data.load("vendors.toml").items() for row in rows),
    *(_of_text(**table) for table in _DATA["text"]),
)
"""The patterns for any text, in order of precedence."""
PROGRAMS = tuple(
    keyword.split()[-1] for table in _DATA["text"] if table.get("program") for keyword in table["keywords"]
)
"""How the programs and subcommands begin that take a secret after a short option."""
