"""The cache folder, for all that can be made again. It can be deleted at any time, and an erasure does so.

The name of a segment or a read model states how many erasures the log had when it was made.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from ledger.errors import StorageError
from ledger.files import holding, storage_errors, sync_folder
from ledger.store import Log

_ERASURES_IN_NAME = re.compile(r".*-(\d+)-\w{32}\.[\w-]+")


def folder_of(home: Path) -> Path:
    return home / "cache"


def locked(home: Path, *, wait: bool = True) -> AbstractContextManager[None]:
    """The lock that lets one process at a time use the cache. Writers of the log never wait for it."""
    folder = folder_of(home)
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        return holding(os.open(folder, os.O_RDONLY), wait=wait)
    except OSError:
        return nullcontext()


@contextmanager
def scratch(home: Path) -> Iterator[Path]:
    """An empty folder for temporary recorded text. Only one can be in use at a time.

    It is inside the cache, so that an erasure deletes it even if this process was killed.
    """
    folder = folder_of(home) / "scratch"
    with storage_errors(folder):
        remove(folder)
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(mode=0o700)
    try:
        yield folder.resolve()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def emptied(home: Path) -> Iterator[None]:
    """Delete the cache, and let nobody build it until the block ends."""
    folder = folder_of(home)
    with locked(home):
        try:
            if folder.is_dir():
                for path in folder.iterdir():  # A glob would take a folder that it cannot read for empty.
                    remove(path)
                sync_folder(folder)
        except OSError as error:
            raise StorageError(f"cannot delete the cache in {folder}: {error.strerror}") from error
        yield


def discard_erased(log: Log) -> None:
    """Delete the files from before an erasure that another host made."""
    with log.snapshot() as snapshot:
        current = snapshot.erasures()
    for path in folder_of(log.home).glob("*"):
        if (named := _ERASURES_IN_NAME.fullmatch(path.name)) and int(named[1]) < current:
            with suppress(OSError):
                path.unlink()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def hash_of_code(folders: Iterable[Path]) -> bytes:
    """A hash of the code below these folders, so that nothing that other code cached is ever used."""
    digest = hashlib.sha256()
    for folder in folders:
        for place, below, names in os.walk(folder):
            below[:] = sorted(set(below) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".sql", ".toml"))):
                digest.update(Path(place, name).read_bytes())
    return digest.digest()
