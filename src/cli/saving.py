"""Writes the file that a command was asked for. It quotes the log, so only its owner may read it."""

import os
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ledger.errors import StorageError, translating_os_errors

_DOCUMENTS = (".html", ".htm", ".md", ".markdown", ".json")
_EXPORTS = (".json", ".jsonl")


def save_document(document: str, path: Path, *, ledger_home: Path) -> None:
    _target(path, ledger_home, _DOCUMENTS)
    with (
        translating_os_errors(StorageError, f"cannot write {path}"),
        os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file,
    ):
        if path.is_file():  # A device or a pipe keeps its mode.
            path.chmod(0o600)
        file.write(document.encode())


@contextmanager
def export_stream(path: Path | None, *, ledger_home: Path) -> Iterator[IO[bytes]]:
    """Standard output, or a file that appears whole or not at all."""
    from ledger.store.files import replacing

    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = _target(path, ledger_home, _EXPORTS)
    with (
        translating_os_errors(StorageError, f"cannot write {path}"),
        path.open("wb") if path.exists() and not path.is_file() else replacing(target) as stream,
    ):
        yield stream


def _target(path: Path, ledger_home: Path, harmless_endings: Container[str]) -> Path:
    target = Path(os.path.realpath(path))
    if target.is_relative_to(ledger_home.resolve()) and target.suffix.lower() not in harmless_endings:
        raise StorageError(f"cannot write {path}: it could replace one of the ledger's own files")
    return target
