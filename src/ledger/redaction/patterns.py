"""Loads the secret patterns in `patterns.toml`, and matches one against a text."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files

_DATA = tomllib.loads(files(__package__).joinpath("patterns.toml").read_text("utf-8"))


@dataclass(frozen=True)
class SecretPattern:
    """One kind of secret, and how to find it. `patterns.toml` explains the fields."""

    name: str
    keywords: tuple[str, ...]
    pattern: str
    is_secret: Callable[[str], bool] = bool
    anywhere: bool = False

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        """The pattern, compiled at first use: a hook needs few of them, and the agent waits for it."""
        return re.compile(self.pattern)

    def may_begin(self, text: str, at: int) -> bool:
        return self.anywhere or self._expression.match(text, at) is not None

    def spans(self, text: str, keywords_at: Iterable[int]) -> Iterator[tuple[int, int]]:
        group = self._expression.groupindex.get("secret", 0)
        for match in self._expression.finditer(text) if self.anywhere else self._matches(text, keywords_at):
            if match[group] and self.is_secret(match[group]):
                yield match.span(group)

    def _matches(self, text: str, starts: Iterable[int]) -> Iterator[re.Match[str]]:
        done = 0
        for start in sorted(starts):
            if start >= done and (match := self._expression.match(text, start)):
                done = match.end()
                yield match


def _expand(pattern: str) -> str:
    """The pattern with each `{{name}}` replaced by that fragment."""
    return re.sub(r"\{\{(\w+)\}\}", lambda found: _expand(_DATA["fragments"][found[1]]), pattern)


_PLACEHOLDER = _expand("{{placeholder}}")


def _is_literal(value: str) -> bool:
    """Whether a value is more than a variable, a template, a path or a row of stars."""
    return not re.fullmatch(_PLACEHOLDER, value)


def _is_random(value: str) -> bool:
    """Whether a value looks generated. In prose and code, "token" and "secret" often precede plain words."""
    is_one_word = len(value) >= 8 and not re.search(r"\s", value)
    return is_one_word and bool(re.search(r"\d|[A-Za-z]{20}", value)) and _is_literal(value)


_CHECKS: dict[str | None, Callable[[str], bool]] = {
    None: bool,
    "literal": _is_literal,
    "random": _is_random,
    "credentials": lambda value: _is_random(value.split(" ", 1)[-1]),
    "assignment": lambda value: "=" in value,
}


def _load(
    name: str,
    keywords: Sequence[str] = (),
    pattern: str | None = None,
    check: str | None = None,
    anywhere: bool = False,
    word_start: bool = False,
) -> SecretPattern:
    """A pattern from the keys of one table. A misspelt key raises TypeError."""
    pattern = pattern or "|".join(keywords)
    if word_start:
        pattern = "(?a){{word_start}}(?:" + pattern + ")"
    return SecretPattern(name, tuple(keywords), _expand(pattern), _CHECKS[check], anywhere)


_TEXTS, _NAMES, _JSON_KEYS = (
    [_load(**table) for table in _DATA[section]] for section in ("text", "name", "json_key")
)
_ASSIGNED = _expand("{{assignment}}{{value}}")

TEXT_PATTERNS = (*_TEXTS, *(replace(each, pattern=f"(?ai)(?:{each.pattern}){_ASSIGNED}") for each in _NAMES))
"""The patterns for any text, in order of precedence."""
KEY_PATTERNS = (*_NAMES, *_JSON_KEYS)
"""The patterns for the end of a JSON key whose value is a secret."""
