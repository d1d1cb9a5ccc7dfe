"""Finds texts in recorded content, in any case, Unicode normalisation and depth of escaping."""

import base64
import html
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick

# Each level of JSON doubles the backslashes, so no real text comes near this.
_MAX_LEVELS = 32
# Soft hyphens, zero-width and directional marks, and variation selectors.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_NO_JSON_ESCAPE = re.compile(r"\\(?![/bfnrt]|u[0-9a-fA-F]{4})")
_PERCENT_ENCODED = re.compile(r"%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})*")
# How programming languages write characters, and what JSON's escapes become in upper case.
_OTHER_ESCAPES = re.compile(
    r"\\(?:(?P<bytes>x[0-9a-fA-F]{2}(?:\\x[0-9a-fA-F]{2})*)|(?P<octal>[23][0-7]{2}(?:\\[23][0-7]{2})*)"
    r"|U(?P<code>00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})"
    r"|u\{(?P<braced>(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}|U(?P<upper>[0-9a-fA-F]{4})|')"
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,12});")
# Apart, since a pattern with one first character is searched ten times as fast.
_MAY_HIDE_A_LETTER = tuple(
    map(re.compile, (rb"\\(?:u(?!00[01])|[xU23])", rb"%[0-9a-fA-F]{2}", rb"&#?\w{2,12};", rb'base64"'))
)


class Texts:
    """Some texts to search for."""

    def __init__(self, texts: Iterable[str]) -> None:
        found = set(filter(None, map(folded, texts)))
        # A form in a URL has "+" for a space.
        self._texts = found | {text.replace(" ", "+") for text in found if text == text.strip()}

    def __bool__(self) -> bool:
        return bool(self._texts)

    def are_in(self, value: object) -> bool:
        """Whether any string, key or number of a JSON value holds one of them."""
        text = "\0".join(strings_in(value)) if self else ""
        return self.may_be_in(_as_bytes(text)) and any(
            self._matcher.find_matches_as_indexes(_as_bytes(folded(each))) for each in _readings(text)
        )

    def are_in_lines(self, data: bytes) -> bool:
        """Like `are_in`, for a source's records. Few of them have escapes that need undoing."""
        return any(self.are_in(text_of(line)) for line in data.split(b"\n"))

    def may_be_in(self, data: bytes) -> bool:
        """A quick test on text or JSON. False means that `are_in` is false for it, and all values in it."""
        if not self:
            return False
        if self._words is None or any(escape.search(data) for escape in _MAY_HIDE_A_LETTER):
            return True
        text = data.lower() if data.isascii() else _as_bytes(folded(data.decode(errors="replace")))
        return bool(self._words.find_matches_as_indexes(text))

    @cached_property
    def _matcher(self) -> BytesAhoCorasick:
        """One for all texts at once: there can be hundreds, and the originals are large."""
        return BytesAhoCorasick(list(map(_as_bytes, self._texts)))

    @cached_property
    def _words(self) -> BytesAhoCorasick | None:
        """A matcher for the longest part of each text that JSON writes as it is. None if a text has none."""
        parts = {max(re.findall(r"[\w +]+", text), key=len, default="") for text in self._texts}
        return None if "" in parts else BytesAhoCorasick(list(map(_as_bytes, parts)))


def folded(text: str) -> str:
    """The form that all spellings of a text share. Accents stay, so "Jose" is not in "José"."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    # Turkish pairs the dotted and the dotless i with other capitals than other languages do.
    return unicodedata.normalize("NFKC", text.replace("i\u0307", "i").replace("\u0131", "i"))


def text_of(data: bytes) -> str:
    """Bytes as text to search. If they are not UTF-8, also as Latin-1 and as UTF-16."""
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode()
    codecs = ("utf-8", "latin-1", "utf-16-le", "utf-16-be")
    return "\0".join(data.decode(codec, errors="replace") for codec in codecs)


def strings_in(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        match item := waiting.pop():
            case dict():
                waiting += [*item, *item.values()]
                if isinstance(encoded := item.get("base64"), str):  # How the recorder stores bytes.
                    with suppress(ValueError):
                        yield text_of(base64.b64decode(encoded))
            case list():
                waiting += item
            case str() | int() | float() if not isinstance(item, bool):
                yield str(item)


def _readings(text: str) -> Iterator[str]:
    """The text, and what it becomes as one level of escapes after another is undone."""
    for _ in range(_MAX_LEVELS):
        yield text
        decoded = (
            decode(text) for decode in (_without_json, _without_others, _without_percent, _without_entities)
        )
        if (plainer := next((each for each in decoded if each != text), None)) is None:
            return
        text = plainer


def _without_json(text: str) -> str:
    """Any text, read as the inside of one JSON string. A backslash that begins no escape stays."""
    if "\\" not in text:
        return text
    text = text.replace("\\\\", "\\u005c").replace('\\"', '"')
    text = _NO_JSON_ESCAPE.sub(r"\\u005c", text).replace('"', '\\"')
    return str(json.loads(f'"{text}"', strict=False))


def _without_others(text: str) -> str:
    def decode(found: re.Match[str]) -> str:
        if found["bytes"]:
            return _characters(bytes.fromhex(found[0].replace("\\x", "")))
        if found["octal"]:
            return _characters(bytes(int(each, 8) for each in found["octal"].split("\\")))
        if found["upper"]:
            return f"\\u{found['upper']}"  # JSON's reading joins surrogate pairs.
        return chr(int(code, 16)) if (code := found["code"] or found["braced"]) else "'"

    return _OTHER_ESCAPES.sub(decode, text)


def _without_percent(text: str) -> str:
    return _PERCENT_ENCODED.sub(lambda found: _characters(bytes.fromhex(found[0].replace("%", ""))), text)


def _without_entities(text: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text)


def _characters(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
