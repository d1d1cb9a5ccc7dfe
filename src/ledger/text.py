"""Converts between bytes and text: what users save, and what UTF-8 cannot carry."""

import io
import json
from collections.abc import Generator
from functools import partial
from typing import IO, cast


def decode(data: bytes, errors: str = "strict") -> str:
    """The text of a file that a person saved: UTF-8, or UTF-16 as PowerShell writes it, without its BOM."""
    return data.decode(json.detect_encoding(data), errors)


def decode_lines(stream: IO[bytes], limit: int) -> Generator[str, None, None]:
    """Like `decode`, in lines of up to `limit` characters. An undecodable byte becomes a lone surrogate."""
    buffer = io.BufferedReader(cast(io.RawIOBase, stream))
    text = io.TextIOWrapper(buffer, json.detect_encoding(buffer.peek()), "surrogateescape", newline="\n")
    try:
        yield from iter(partial(text.readline, limit), "")
    finally:
        text.detach().detach()  # Else they would close the caller's stream.


def escape_surrogates(text: str) -> str:
    r"""The text with each lone surrogate written as `\ud83d`, so that UTF-8 can carry it.

    JavaScript runtimes leave them behind when they cut a text in the middle of an emoji.
    """
    return text.encode(errors="backslashreplace").decode()


def to_json(value: object, indent: int | None = None) -> str:
    """Compact JSON that leaves non-ASCII text readable. An escaped surrogate is JSON's own escape."""
    separators = None if indent else (",", ":")
    return escape_surrogates(json.dumps(value, ensure_ascii=False, indent=indent, separators=separators))
