"""Helpers for files: atomic replacement, locks, and the translation of OS errors."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ledger.errors import InvalidSettings, StorageError, translating_os_errors
from ledger.text import decode


@contextmanager
def storage_errors(place: Path) -> Iterator[None]:
    """Turns an OSError into a StorageError that names the file, or else this place."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot use {error.filename or place}: {error.strerror or error}") from None


def read_text(path: Path) -> str:
    """The text of a file that the user wrote, such as settings or a query."""
    with translating_os_errors(InvalidSettings, f"cannot read {path}"):
        data = path.read_bytes()
    try:
        return decode(data).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InvalidSettings(
            f"{path}: byte {error.start + 1} is not {error.encoding.upper()}. Save it as plain text in UTF-8"
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A private temporary file that replaces the path atomically and durably if the block succeeds."""
    import tempfile  # It loads `shutil` and `random`, which a command that only reads has no use for.

    descriptor, name = tempfile.mkstemp(prefix=f".{path.name[:100]}.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "w+b") as draft:
            yield draft
            draft.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    with suppress(PermissionError):  # A folder above the ledger need not be readable.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    with holding(os.open(path, os.O_RDWR | os.O_CREAT, 0o600)):
        yield


@contextmanager
def holding(descriptor: int, *, wait: bool = True) -> Iterator[None]:
    """Locks an open file, and closes it afterwards. It blocks instead of polling, so nobody starves.

    Without `wait`, it raises BlockingIOError if somebody else has the lock.
    """
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing would leave the lock to a child forked meanwhile.
        os.close(descriptor)
