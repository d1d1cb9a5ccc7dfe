"""Takes secrets and large binary data out of a source's record. Most records stay byte for byte."""

import hashlib
import json
import re
import string
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from ledger.redaction.redactor import KEY_LABEL, Redactor
from ledger.sources.records import parse_json
from ledger.text import to_json

_LARGE = 4096
"""Base64 of this many characters is replaced by its digest."""
_BASE64 = (string.ascii_letters + string.digits + "+/").encode()
_ONE_IF_BASE64 = bytes(byte in _BASE64 for byte in range(256))
_LARGE_RUN = b"\1" * _LARGE
_BINARY = re.compile(rf"(?:\A|(?<=;base64,))[A-Za-z0-9+/]{{{_LARGE},}}+={{0,2}}")

_ESCAPED_ASCII = re.compile(rb"\\(?:u00(?:[2-7]|1[bB])|/)")
_STRINGS_IN_MALFORMED_JSON = re.compile(r'"((?:[^"\\]++|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*+)')
_DECODER = json.JSONDecoder(parse_constant=str)
_WORD = re.compile(rb'"\w{1,64}"')
_MAX_HARMLESS_WORDS = 10_000


class Cleaner:
    """Redacts a source's records, and replaces large binary data in them by a digest."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._harmless_words: set[bytes] = set()

    def clean(self, record: bytes) -> bytes:
        """Clean a line or a whole JSON document. A line stays one line."""
        if self._is_clean(record):
            return record
        text = record.decode(errors="surrogateescape")
        body = text.rstrip("\r\n")
        try:
            clean = self._json_text(body)
        except (ValueError, RecursionError):
            clean = self._clean_malformed(body)
        return (clean + text[len(body) :]).encode(errors="surrogateescape")

    def value(self, value: Any) -> Any:
        """Clean a parsed JSON value."""
        return self._redactor.json(self._inside_strings(value))

    def _is_clean(self, record: bytes) -> bool:
        """A fast check of only the strings that hold a keyword. False means "maybe not"."""
        if b'"base64"' in record or (len(record) > _LARGE and _LARGE_RUN in record.translate(_ONE_IF_BASE64)):
            return False
        if KEY_LABEL.encode() in record:
            return False
        if _ESCAPED_ASCII.search(record) or (keywords := self._redactor.keywords_in(record)) is None:
            return False
        # Most keywords lie in a key that every record has, such as "input_tokens".
        words, before, after = self._harmless_words, record.rfind, record.find
        keywords = [at for at in keywords if record[before(b'"', 0, at) : after(b'"', at) + 1] not in words]
        if not keywords:
            return True
        try:
            orjson.loads(record)
        except ValueError:
            return False
        return all(map(self._is_harmless, _literals_at(record, keywords)))

    def _is_harmless(self, literal: bytes) -> bool:
        text = orjson.loads(literal)
        if self._redactor.announces_secret(text) or self.value(text) != text:
            return False
        if _WORD.fullmatch(literal) and len(self._harmless_words) < _MAX_HARMLESS_WORDS:
            self._harmless_words.add(literal)
        return True

    def _json_text(self, text: str) -> str:
        """Clean JSON text, or raise ValueError. Two writers can leave several values on one line."""
        values, rest = [], text.removeprefix("\ufeff").strip()
        while rest:
            value, end = _DECODER.raw_decode(rest)
            values.append(value)
            rest = rest[end:].lstrip()
        if (clean := self.value(values)) == values and not self._hides_secret(text):
            return text
        return "".join(to_json(value, indent=2 if "\n" in text else None) for value in clean)

    def _hides_secret(self, text: str) -> bool:
        """Whether a secret is under a repeated key, of which parsing keeps only the last value."""
        hidden: list[dict[str, Any]] = []

        def note(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if len(members := dict(pairs)) < len(pairs):
                hidden.extend(dict([pair]) for pair in pairs)
            return members

        try:
            json.loads(text.removeprefix("\ufeff"), object_pairs_hook=note, parse_constant=str)
        except ValueError:
            return self._clean_malformed(text) != text
        return bool(self.value(hidden) != hidden)

    def _clean_malformed(self, text: str) -> str:
        """Clean text that is not valid JSON: first the strings in it, unescaped, then all as plain text."""

        def redact(found: re.Match[str]) -> str:
            inner = json.loads(f'"{found[1]}"', strict=False)
            clean = self.value(inner)
            return found[0] if clean == inner else to_json(clean)[:-1]

        with suppress(RecursionError):
            text = _STRINGS_IN_MALFORMED_JSON.sub(redact, text)
        return self._redactor.text(text)

    def _inside_strings(self, value: Any) -> Any:
        """Replaces binary data, and redacts JSON that is itself a string, such as a call's arguments."""
        if isinstance(value, dict):
            return {key: self._inside_strings(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._inside_strings(member) for member in value]
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith(("{", "[", '"')) and not self._is_clean(value.encode(errors="replace")):
            with suppress(ValueError, RecursionError):
                return self._json_text(value)
        if len(value) >= _LARGE and (";base64," in value or _BINARY.fullmatch(value)):
            return _BINARY.sub(_as_digest, value)
        return value


def is_json(record: bytes) -> bool:
    try:
        parse_json(record)
    except (ValueError, RecursionError):
        return False
    return True


def omitted(data: bytes) -> str:
    return f"[OMITTED:{len(data)} bytes, sha256:{hashlib.sha256(data).hexdigest()}]"


def _as_digest(found: re.Match[str]) -> str:
    """Replace a run of base64 by its digest, unless it is a long word or number on its own."""
    run = found[0]
    is_text = not found.start() and (run.isalpha() or run.isdigit() or run.islower() or run.isupper())
    return run if is_text else omitted(run.encode())


def _literals_at(record: bytes, places: list[int]) -> Iterator[bytes]:
    """The strings of a JSON text that hold these places, each with its quotes."""
    masked, end = record.replace(b"\\\\", b"..").replace(b'\\"', b".."), 0
    for place in sorted(places):
        if place >= end:
            end = masked.index(b'"', place) + 1
            yield record[masked.rindex(b'"', 0, place) : end]
