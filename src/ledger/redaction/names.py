"""Finds the secrets that a name announces, by the names and forms in `names.toml`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from ledger.redaction import data
from ledger.redaction.checks import CHECKS, Check, is_shell_word
from ledger.redaction.patterns import Secret

_DATA = data.load("names.toml")
_LONGEST_NAME = 64
_LOOK_BEHIND = 120
# A harmless value up to this length is searched for names again. Beyond it, that could take quadratic time.
_SHORT_VALUE = 200
_NAME_PART = re.compile(rf"[\w.-]{{0,{_LONGEST_NAME}}}+", re.ASCII)
_BETWEEN_WORDS = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_]+")


@dataclass(frozen=True)
class SecretName:
    """A kind of name whose value is a secret. `names.toml` explains the fields."""

    name: str
    is_secret: Check
    is_secret_unquoted: Check
    json_only: bool


@dataclass(frozen=True)
class _Form:
    """One way of tying a value to a name."""

    link: str
    value: str
    before: str = ""
    check: str | None = None

    @cached_property
    def _link(self) -> re.Pattern[str]:
        return re.compile(self.link, re.ASCII)

    @cached_property
    def _value(self) -> re.Pattern[str]:
        return re.compile(self.value)

    @cached_property
    def _before(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self.before})\Z", re.ASCII)

    def value_after(self, text: str, name_end: int) -> re.Match[str] | None:
        if not (link := self._link.match(text, name_end)):
            return None
        if self.before and not self._before.search(text, max(0, name_end - _LOOK_BEHIND), name_end):
            return None
        return self._value.match(text, link.end())

    def holds_secret(self, value: re.Match[str], kind: SecretName) -> bool:
        group = value.lastgroup or 0
        is_secret = kind.is_secret_unquoted if group == "unquoted" else kind.is_secret
        found = value[group]
        return is_secret(found) and CHECKS[self.check](found) and (group != "word" or is_shell_word(found))


_FORMS = [_Form(**table) for table in _DATA["form"]]


class NamedValues:
    """The pattern for all values that a name announces in a text."""

    keywords: tuple[str, ...] = tuple(_DATA["keywords"])
    prefixes: tuple[str, ...] = ()

    def find(self, text: str, keywords_at: Iterable[int]) -> Iterator[Secret]:
        done, rest_of_name = 0, _rest_of_name().match
        skipped: dict[str, int] = {}
        for at in sorted(keywords_at):
            if at < done or not (rest := rest_of_name(text, at)):
                continue
            done = rest.end()
            name = _name_before(text, at) + rest[0]
            if name in ("key", "Key", "token", "Token") and text[at - 1 : at] == " ":  # As in "API key: …".
                name = f"{_name_before(text, at - 1)} {name}"
            kind = announced_by(name)
            if not kind or kind.json_only or at < skipped.get(kind.name, 0):
                continue
            for form in _FORMS:
                if value := form.value_after(text, done):
                    start, end = value.span(value.lastgroup or 0)
                    if form.holds_secret(value, kind):
                        done = end
                        yield Secret(start, end, kind.name)
                    elif end - start > _SHORT_VALUE:
                        skipped[kind.name] = end - _SHORT_VALUE
                    break


def announced_by(name: str) -> SecretName | None:
    """The kind of secret that a value with this name is, if any."""
    return _announced_by(name) if len(name) <= 2 * _LONGEST_NAME else None


def is_value_of(kind: SecretName, text: str) -> bool:
    """Whether the string after a name in a list is its secret, and not just the next name."""
    return kind.is_secret(text) and CHECKS["generated"](text.rpartition(" ")[2])


def marker_names() -> set[str]:
    return {table["name"] for table in _DATA["name"] if "name" in table}


@lru_cache(16384)
def _announced_by(name: str) -> SecretName | None:
    words = _BETWEEN_WORDS.sub("_", name).strip("_").lower()
    tables = (table for table in _DATA["name"] if name.isupper() or not table.get("upper_case"))
    table = next((table for table in tables if re.search(table["pattern"], words)), None)
    if not table or "name" not in table:
        return None
    checks = CHECKS[table["check"]], CHECKS[table.get("unquoted")]
    return SecretName(table["name"], *checks, table.get("json_only", False))


def _name_before(text: str, at: int) -> str:
    backwards = text[max(0, at - _LONGEST_NAME) : at][::-1]
    return found[0][::-1] if (found := _NAME_PART.match(backwards)) else ""


@cache
def _rest_of_name() -> re.Pattern[str]:
    """Matches the rest of a name that some form's link follows. Most keywords, as in prose, lead nowhere."""
    return re.compile(_DATA["fragments"]["rest_of_name"], re.ASCII)
