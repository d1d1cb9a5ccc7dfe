"""The folder of a Parquet export. A new export replaces the old one, and touches nothing else."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from ledger.errors import StorageError
from ledger.files import sync_folder

VIEWS = ("tasks", "spawns", "revisions", "tool_calls", "results", "chains", "findings")
UNKNOWN_DAY = "day=__HIVE_DEFAULT_PARTITION__"  # Spark, Hive and DuckDB read this as null.
EMPTY_LEDGER = "0" * 16

# Spark passes over names that begin with an underscore or a dot.
_MANIFEST = "_ledger.json"
_DRAFT = ".ledger-draft"
_DAY = re.compile(rf"day=\d{{4}}-\d\d-\d\d|{UNKNOWN_DAY}")
_FILE = re.compile(r"(?P<ledger>[0-9a-f]{16})-\d+\.parquet")


class Folder:
    """An export's destination, with the draft folder in which the new files are written first."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.draft = path / _DRAFT

    def check_replaceable(self, ledger: str) -> None:
        """Raise unless all that `publish` would remove is this ledger's own export."""
        for other in set(self._owners()) - {ledger, EMPTY_LEDGER}:
            self._refuse(f"it holds the export of another ledger, {other}; give each its own folder")

    def publish(self, ledger: str, manifest: Mapping[str, object]) -> None:
        """Move the draft's views into place.

        After a crash at any point, the views that are present are complete and from one export. The manifest
        is present only if all of them are.
        """
        (self.draft / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        for path in self.draft.rglob("*"):
            _make_private_and_durable(path)
        self.check_replaceable(ledger)
        for name in (_MANIFEST, *VIEWS):
            if (self._path / name).exists():
                self._move(self._path / name, self.draft / f"replaced-{name}")
        for name in (*VIEWS, _MANIFEST):
            self._move(self.draft / name, self._path / name)

    def _move(self, source: Path, target: Path) -> None:
        source.rename(target)
        sync_folder(self._path)  # The order must outlast a power cut.

    def _owners(self) -> Iterator[str]:
        if os.path.lexists(manifest := self._path / _MANIFEST):
            try:
                yield str(json.loads(manifest.read_bytes())["ledger"])
            except (ValueError, LookupError, TypeError):
                self._refuse_foreign(manifest)
        for view in (self._path / name for name in VIEWS if os.path.lexists(self._path / name)):
            for day in self._inside(view):
                if not _DAY.fullmatch(day.name):
                    self._refuse_foreign(day)
                for file in self._inside(day):
                    if not (named := _FILE.fullmatch(file.name)) or file.is_symlink() or not file.is_file():
                        self._refuse_foreign(file)
                    yield named["ledger"]

    def _inside(self, folder: Path) -> Iterator[Path]:
        if folder.is_symlink() or not folder.is_dir():
            self._refuse_foreign(folder)
        return folder.iterdir()

    def _refuse_foreign(self, path: Path) -> NoReturn:
        self._refuse(f"no export wrote {path.relative_to(self._path)}; move it, or choose another folder")

    def _refuse(self, reason: str) -> NoReturn:
        raise StorageError(f"cannot export to {self._path}: {reason}")


@contextmanager
def locked_folder(path: Path) -> Iterator[Folder]:
    """Lock the folder for one export, and give it an empty draft that only its owner can enter."""
    if re.match(r"\w+:/", str(path)):
        raise StorageError("cannot export to a URL: give a local folder, and upload that")
    if str(path.absolute()) != str(path.absolute()).encode(errors="replace").decode():
        raise StorageError(f"cannot export to {str(path)!r}: its path is not UTF-8")
    if os.path.lexists(path) and not path.is_dir():
        raise StorageError(f"cannot export to {path}: it is not a folder")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Folder(path.resolve())
    with _exclusive(path):
        if folder.draft.exists():  # Left by an export that was killed.
            shutil.rmtree(folder.draft)
        folder.draft.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder.draft)


@contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StorageError(f"cannot export to {folder}: another export is writing there") from None
        yield
    finally:
        os.close(descriptor)


def _make_private_and_durable(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fchmod(descriptor, 0o700 if path.is_dir() else 0o600)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
