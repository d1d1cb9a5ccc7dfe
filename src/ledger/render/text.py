"""Formats values for people, and escapes recorded text so that it cannot act as markup or control codes."""

import re
from datetime import UTC, datetime
from typing import SupportsFloat

UNREADABLE = {
    "opaque": "(encrypted by the runtime)",
    "not_captured": "(not captured)",
    "erased": "(erased)",
    None: "(unknown)",
}

# Controls, line and paragraph separators, marks that reorder or hide text, and lone surrogates.
# The two joiners stay: Persian words and emoji need them.
_INVISIBLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff"
    "\ufff9-\ufffb\ud800-\udfff\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e007f]"
)
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#$@]|:(?=//)|(?<=www)\.|^[-+=]")


def visible(text: str) -> str:
    """Escape each character that a terminal or a viewer would obey or hide. Line feeds stay."""
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def inline(text: str) -> str:
    return visible(re.sub(r"\r?\n", " ↵ ", text))


def gist(text: str, length: int = 160) -> str:
    """The beginning of a text as a label: on one line, and cut between words if it can be."""
    words = re.sub(r"[ \t\r\n]+", " ", text[: 20 * length]).strip(" ")
    if len(words) <= length and len(text) <= 20 * length:
        return words
    return re.sub(r"(?<=\S) \S{0,20}$", "", words[:length]) + "…"


def markdown_words(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", inline(text))


def markdown_code(text: str, *, in_table: bool = False) -> str:
    """Recorded text as a Markdown code span. Backslash escapes would not stop some viewers making links."""
    text = inline(text).replace("|", r"\|") if in_table else inline(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = "" if re.fullmatch(r"[^` ](.*[^` ])?", text) else " "
    return f"{fence}{padding}{text}{padding}{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: SupportsFloat | None) -> str:
    if amount is None:
        return "unknown"
    return "<0.01" if 0 < float(amount) < 0.005 else f"{float(amount):,.2f}"


def utc(time: datetime | None) -> str:
    if time is None:
        return "unknown"
    return time.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "minutes")


def time_span(first: datetime, last: datetime | None) -> str:
    """Two times in UTC. The second leaves out the day if it is the same."""
    start, end = utc(first), utc(last or first)
    return start if end <= start else f"{start} to {end.removeprefix(start[:11])}"


def short_id(task: str) -> str:
    """The first 8 characters of a random id. Any other id stays whole, since its start may not be unique."""
    return task[:8] if re.fullmatch(r"[0-9a-f]{32}|[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}", task) else task
