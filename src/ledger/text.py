"""Converts between bytes and text: what users save, and what UTF-8 cannot carry."""

import json


def decode(data: bytes, errors: str = "strict") -> str:
    """The text of a file that a person saved: UTF-8, or UTF-16 as PowerShell writes it, without its BOM."""
    return data.decode(json.detect_encoding(data), errors)


def escape_surrogates(text: str) -> str:
    r"""The text with each lone surrogate written as `\ud83d`, so that UTF-8 can carry it.

    JavaScript runtimes leave them behind when they cut a text in the middle of an emoji.
    """
    return text.encode(errors="backslashreplace").decode()


def to_json(value: object, indent: int | None = None) -> str:
    """Compact JSON that leaves non-ASCII text readable. An escaped surrogate is JSON's own escape."""
    separators = None if indent else (",", ":")
    return escape_surrogates(json.dumps(value, ensure_ascii=False, indent=indent, separators=separators))
