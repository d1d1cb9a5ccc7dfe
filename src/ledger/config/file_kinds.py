"""Tells what a refused file is instead, from its first bytes."""

import re
from contextlib import suppress
from pathlib import Path

from ledger.text import decode

_HEAD_BYTES = 4096
_ONLY_TEXT = "; save it as plain text"
_BY_BYTES = {
    rb"PK\x03\x04.{26}ledger-backup\.json": "a backup, which `ledger restore` reads",
    rb"PK\x03\x04.{26}checkpoint[^.]": "a bundle, which `ledger verify FILE` reads",
    rb"PK\x03\x04.*(\[Content_Types\]\.xml|opendocument)": f"an office document{_ONLY_TEXT}",
    rb"PK(\x03\x04|\x05\x06)": "a zip file of some other kind",
    rb"\x1f\x8b": "compressed with gzip; unpack it first",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
    rb"BZh\d1AY": "compressed with bzip2; unpack it first",
    rb"\xfd7zXZ": "compressed with xz; unpack it first",
    rb".{257}ustar": "a tar file; unpack it first",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": f"rich text{_ONLY_TEXT}",
}
_BY_TEXT = {
    r"\Z": "empty",
    r"version https://git-lfs": "a Git LFS pointer; `git lfs pull` fetches the file",
    r"(?i)<(!doctype html|html)": "a web page; the download may have needed a login",
    r"\S+\+[0-9a-f]{8}\+\S+\s*\Z": "a key",
    r"\S+\s+\d+\s+\S{43}=\s+— ": "a checkpoint, which `ledger verify --checkpoint FILE` reads",
    r'(?s)\{\s*"origin":.*"note":': "the JSON about a checkpoint; save `ledger checkpoint` without --json",
}


def what_it_is(path: Path, *expected: str) -> str | None:
    """A clause such as "it is compressed with gzip; unpack it first".

    None for text of no telling kind, and for a file that begins like an `expected` kind, such as "a bundle".
    """
    kind = _kind(path)
    return None if kind is None or kind.startswith(expected) else f"it is {kind}"


def _kind(path: Path) -> str | None:
    head = head_of(path)
    if head is None:
        return "a folder" if path.is_dir() else None
    text = decode(head, "replace").lstrip()
    known = (
        *(kind for pattern, kind in _BY_BYTES.items() if re.match(pattern, head, re.DOTALL)),
        *(kind for pattern, kind in _BY_TEXT.items() if re.match(pattern, text)),
        *["binary data"] * ("\0" in text),
    )
    return next(iter(known), None)


def head_of(path: Path) -> bytes | None:
    """The first bytes of a regular file. A pipe cannot be read again, and might wait for ever."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES)
    return None
