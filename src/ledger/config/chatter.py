"""Recognises chatter: a message made only of confirmations, thanks and questions about progress.

One pattern matches a phrase with the punctuation around it. A message is chatter if such matches, taken one
after the other, use all of it up. No match is tried again, so the time is linear. `queries/schema/policy.sql`
does the same in DuckDB, so the pattern keeps to what RE2 and Python read alike.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated

from pydantic import Field

from ledger.events.fields import Model

MAX_CHARACTERS = 200
# Arabic vowel signs and tatweel, the Hindi nukta, direction marks, emoji presentation and skin tones.
IGNORED = "[\u064b-\u0652\u0640\u093c\u200e\u200f\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]"

_SPACES = " \t\u00a0\u202f\u3000"
_PUNCTUATION = "\r\n.,;:!…)~¡—–。、，．；：！～〜،؛।"  # noqa: RUF001
_QUESTION_MARKS = "?？؟"  # noqa: RUF001
_SYNTAX = {
    "(": "(?:",
    "|": "|",
    ")": ")",
    "[": "(?:",
    "]": ")?",
    " ": " +",
    "'": "['’‘`´]?",  # noqa: RUF001
    "-": "[- ]?",
}
# Unicode does not count these as a letter with an accent.
_PLAIN_LETTERS = {"ı": "i", "ł": "l", "đ": "d", "ة": "ه", "ى": "ي"}  # noqa: RUF001

Phrase = Annotated[str, Field(pattern=r"^([^()\[\]|]|\([^()\[\]]+\)|\[[^()\[\]]+\])+$")]


class Chatter(Model):
    """The phrases of all languages together. `chatter.toml` explains the lists and their syntax."""

    confirmations: tuple[Phrase, ...]
    lone_confirmations: tuple[Phrase, ...]
    questions: tuple[Phrase, ...]
    marked_questions: tuple[Phrase, ...]
    openers: tuple[Phrase, ...]
    emoji: tuple[Annotated[str, Field(min_length=1, max_length=1)], ...]

    @cached_property
    def pattern(self) -> str:
        """Matches one phrase of a normalised message, with its punctuation."""
        marks = _PUNCTUATION + re.escape("".join(self.emoji))
        # A hyphen is a dash or a smiley's nose, but not the start of "-y".
        gap = f"(?:[{_SPACES}{marks}]|-[ )])"
        clause_end = f"[{_SPACES}]*(?:(?:[{marks}]|-[ )]){gap}*|$)"
        asked = f"{gap}*[{_QUESTION_MARKS}](?:{gap}|[{_QUESTION_MARKS}])*"
        unspaced = {phrase for phrase in self.confirmations if _needs_no_space(phrase)}
        # Questions come first, since one may begin with a confirmation.
        choices = (
            f"¿?(?:{_any_of(self.openers)}{gap}+¿?)?"
            f"(?:{_any_of(self.questions)}(?:{asked}|{clause_end})|{_any_of(self.marked_questions)}{asked})",
            f"{_any_of(set(self.confirmations) - unspaced)}(?:{gap}+|$)",
            f"{_any_of(self.lone_confirmations)}{clause_end}",
            f"{_any_of({*unspaced, *self.emoji})}{gap}*",
        )
        return f"{gap}*(?:{'|'.join(choices)})"

    def matches(self, message: str) -> bool:
        if len(message) > MAX_CHARACTERS:
            return False
        text, end = normalise(message), 0
        while (match := re.compile(self.pattern).match(text, end)) and match.end() > end:
            end = match.end()
        return 0 < end == len(text)


@cache
def default_chatter() -> Chatter:
    languages = tomllib.loads(files(__package__).joinpath("chatter.toml").read_text("utf-8"))
    lists: dict[str, list[str]] = defaultdict(list)
    for language in languages.values():
        for name, phrases in language.items():
            lists[name] += phrases
    return Chatter.model_validate(lists)


def normalise(message: str) -> str:
    """A message in lower case and composed form, without the `IGNORED` characters."""
    # Python alone would lower the Turkish İ to two characters.
    return re.sub(IGNORED, "", unicodedata.normalize("NFC", message).replace("İ", "i").lower())


def _needs_no_space(phrase: str) -> bool:
    """Whether it is Chinese, Japanese or Korean."""
    return any(unicodedata.east_asian_width(character) == "W" for character in phrase)


def _any_of(phrases: Iterable[str]) -> str:
    """A pattern for any of these phrases. The longest comes first, so that "go on" is not read as "go"."""
    ordered = sorted(map(normalise, phrases), key=lambda phrase: (-len(phrase), phrase))
    choices = (
        "".join(map(_character_pattern, phrase)) + ("+" if phrase[-1:].isalpha() else "")
        for phrase in ordered
    )
    return f"(?:{'|'.join(choices)})"


@cache
def _character_pattern(character: str) -> str:
    """The pattern for one character of a phrase. Its accent is optional, but cannot be another one.

    Turkish "oldu" is "done", and "öldü" is "died".
    """
    if character in _SYNTAX:
        return _SYNTAX[character]
    plain = _PLAIN_LETTERS.get(character) or unicodedata.normalize("NFD", character)[0]
    return (
        re.escape(character) if plain == character or _needs_no_space(character) else f"[{character}{plain}]"
    )
