"""Helpers that read a runtime's files and records, and describe what is wrong with them."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ledger.events.parsing import explain
from ledger.limits import MAX_NAME_LENGTH, MAX_NESTING
from ledger.sources.reader import Problem
from ledger.text import escape_surrogates

Record = dict[str, Any]
T = TypeVar("T")

# What code raises on meeting a record of another shape than it expects.
SHAPE_ERRORS = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)

_DECODER = json.JSONDecoder(parse_constant=str)
_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


class Unreadable(Exception):
    """A file that a reader needs is missing or damaged."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.problem = Problem(path, line, cause)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(path, None, describe(error)) from None


def decode_utf8(data: bytes, errors: str = "strict") -> str:
    """The text of a runtime's file, without a BOM. Runtimes read only UTF-8, so nothing else is tried."""
    return data.decode("utf-8-sig", errors)


def read_json(path: Path) -> Any:
    try:
        return parse_json(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise Unreadable(path, getattr(error, "lineno", 1), describe(error)) from None


def read_commented_json(path: Path) -> Any:
    try:
        return parse_json(as_plain_json(decode_utf8(read_bytes(path))))
    except (ValueError, RecursionError) as error:
        raise Unreadable(path, getattr(error, "lineno", 1), describe(error)) from None


def as_plain_json(text: str) -> str:
    """JSON with blanks in place of its comments and trailing commas, so that every position stays."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith('"') else re.sub(r"[^\n]", " ", found[0])

    return _TRAILING_COMMA.sub(blank, _COMMENT.sub(blank, text))


def comments_in(text: str) -> list[str]:
    """The comments in a JSON text."""
    return [found[0].rstrip() for found in _COMMENT.finditer(text) if not found[0].startswith('"')]


def read_toml(path: Path) -> Record:
    try:
        return tomllib.loads(decode_utf8(read_bytes(path)))
    except UnicodeDecodeError as error:
        raise Unreadable(path, error.object.count(b"\n", 0, error.start) + 1, describe(error)) from None
    except (ValueError, RecursionError) as error:
        # Before Python 3.14 the line is only in the message, which has none for the end of the file.
        named = re.search(r"at line (\d+)", str(error))
        line = int(named[1]) if named else len(read_bytes(path).splitlines())
        raise Unreadable(path, line, f"not TOML: {error}") from None


def parse_json(data: bytes | str) -> Any:
    """Parse JSON with the standard parser, which keeps lone surrogates and big integers. NaN stays text."""
    return _DECODER.decode(decode_utf8(data) if isinstance(data, bytes) else data)


def guarded(
    path: Path, line: int | None, interpret: Callable[..., Iterator[T]], *arguments: Any
) -> Iterator[T | Problem]:
    """Run `interpret` on one record. A malformed record yields a `Problem` instead of raising."""
    try:
        yield from interpret(*arguments)
    except Unreadable as error:
        yield error.problem
    except SHAPE_ERRORS as error:
        yield Problem(path, line, describe(error))


def describe(error: Exception) -> str:
    match error:
        case OSError():
            return error.strerror or str(error)
        case json.JSONDecodeError():
            return f"not JSON: {error.msg} (column {error.colno})"
        case UnicodeDecodeError():
            return f"byte {error.start + 1} is not UTF-8"
        case RecursionError():
            return f"nested more than {MAX_NESTING} levels deep"
        case ValidationError():
            return explain(error)
        case KeyError():
            return f"the field {error} is missing"
    return f"a record of an unexpected shape ({error})"


def lookup(record: object, *keys: str) -> Any:
    """A nested value, or None. Runtimes write null for whatever does not exist yet, at any level."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def as_name(text: object) -> str | None:
    """A name from a log, made fit for an entry. A model can invent any name, and its call still counts."""
    if not isinstance(text, str) or not text:
        return None
    return escape_surrogates(text)[:MAX_NAME_LENGTH]


def as_text(value: object) -> str | None:
    return value if value and isinstance(value, str) else None


def as_time(value: object) -> datetime | None:
    """A time from Unix milliseconds or ISO 8601. None if it is invalid or has no zone."""
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value / 1000, UTC)
        moment = datetime.fromisoformat(value) if isinstance(value, str) else None
    except (ValueError, OverflowError, OSError):
        return None
    return moment if moment and moment.tzinfo else None
