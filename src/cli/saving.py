"""Writes the file that a command was asked for. It quotes the log, so only its owner may read it."""

import os
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ledger.errors import StorageError, translating_os_errors
from ledger.files import replacing

_DOCUMENTS = (".html", ".htm", ".md", ".markdown", ".json")
_EXPORTS = (".json", ".jsonl")


def save_document(document: str, path: Path, *, ledger_home: Path) -> None:
    with _saving(path, ledger_home, _DOCUMENTS) as file:
        file.write(document.encode())


@contextmanager
def export_stream(path: Path | None, *, ledger_home: Path) -> Iterator[IO[bytes]]:
    """The file to export to, or standard output."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with _saving(path, ledger_home, _EXPORTS) as file:
            yield file


@contextmanager
def _saving(path: Path, ledger_home: Path, safe_suffixes: Container[str]) -> Iterator[IO[bytes]]:
    """Open a file to be replaced atomically. A device or a pipe is written to directly."""
    target = Path(os.path.realpath(path))
    if target.is_relative_to(ledger_home.resolve()) and target.suffix.lower() not in safe_suffixes:
        raise StorageError(f"cannot write {path}: it could replace one of the ledger's own files")
    with (
        translating_os_errors(StorageError, f"cannot write {path}"),
        path.open("wb") if path.exists() and not path.is_file() else replacing(target) as file,
    ):
        yield file
