"""Spells values for people, and keeps recorded text from acting as anything but text."""

import re
import unicodedata
from datetime import UTC, datetime

# Controls, marks that reorder or hide text, lone surrogates, and line and paragraph separators.
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#$@]|:(?=//)|(?<=www)\.|^[-+=]")


def visible(text: str) -> str:
    """On one line, with each character that a viewer would obey or hide spelled out."""
    return "".join(
        character.encode("unicode_escape").decode()
        if unicodedata.category(character) in _INVISIBLE
        else character
        for character in re.sub(r"\r?\n", " ↵ ", text)
    )


def markdown_words(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", visible(text))


def markdown_code(text: str, *, in_table: bool = False) -> str:
    """For recorded text. Backslashes would not do: some viewers link addresses after removing them."""
    text = visible(text).replace("|", r"\|") if in_table else visible(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = "" if re.fullmatch(r"[^` ](.*[^` ])?", text) else " "
    return f"{fence}{padding}{text}{padding}{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def utc(moment: datetime | None) -> str:
    if moment is None:
        return "unknown"
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "minutes")


def short_id(task: str) -> str:
    return task[:8] if re.fullmatch(r"[0-9a-f]{32}", task) else task
