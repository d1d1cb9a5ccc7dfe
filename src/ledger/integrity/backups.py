"""A backup is a ZIP file: the database, the user's settings, the public keys, and a manifest.

The private key stays behind. A restored ledger signs under a new origin, and so never contradicts a
checkpoint that was made after the backup.
"""

import hashlib
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ledger.config.file_kinds import what_it_is
from ledger.errors import InvalidProof, NewerFormat, NotFound, StorageError, TamperError
from ledger.files import locked, replacing, storage_errors, sync_folder
from ledger.integrity.checkpoint_checks import read_last
from ledger.integrity.signing import EARLIER_KEYS, LAST_CHECKPOINT, known_keys
from ledger.integrity.verification import Verification, verify
from ledger.proofs.notes import Verifier
from ledger.store.copying import copy_to_folder, copy_to_postgres
from ledger.store.opening import open_database
from ledger.store.sqlite import FILE_NAME

_FORMAT = 1
_MANIFEST = "ledger-backup.json"
_MAX_MANIFEST_BYTES = 4096
_SETTINGS = ("settings.toml", "policy.toml")
_FILES = (*_SETTINGS, EARLIER_KEYS, FILE_NAME)  # The database last: with it, a folder is a ledger.


def back_up(home: Path, path: Path, *, url: str | None = None) -> Verification:
    """Write a backup. The copy is verified first, so that one that cannot be restored is noticed now."""
    with closing(open_database(home, url)) as database:
        if not database.exists():
            raise NotFound(f"there is no ledger in {database.name if url else home}")
    if path.exists():
        raise StorageError(f"{path} exists, and a backup overwrites nothing")
    with _scratch(path.parent) as scratch:
        # Not packed, but the copy is checked against it, or a backup and restore would hide a truncation.
        if last := read_last(home):
            (scratch / LAST_CHECKPOINT).write_bytes(last)
        copy_to_folder(home, url, scratch)
        (scratch / EARLIER_KEYS).write_text("".join(f"{key}\n" for key in known_keys(home)), "utf-8")
        for name in _SETTINGS:
            if (home / name).exists():
                shutil.copyfile(home / name, scratch / name)
        report = _require_intact(verify(scratch), home, "no backup was made, because the ledger is damaged")
        _pack(scratch, report, scratch / "backup")
        path.touch(exist_ok=False)
        (scratch / "backup").replace(path)
        sync_folder(path.parent)
    return report


def restore(
    path: Path,
    home: Path,
    checkpoints: Iterable[Path] = (),
    key: Verifier | None = None,
    *,
    url: str | None = None,
) -> Verification:
    refusal = f"nothing was restored from {path}"
    with _scratch(_nearest_existing(home)) as scratch:
        stated = _unpack(path, scratch)
        if stated.get("files") != _digests(scratch):
            raise TamperError(f"{refusal}: its files are not those that its manifest states")
        report = _require_intact(verify(scratch, checkpoints, key), home, refusal)
        if (stated.get("size"), stated.get("root")) != (report.size, report.root):
            raise TamperError(f"{refusal}: its log is not the one that its manifest states")
        if url:
            report.database = copy_to_postgres(scratch, url)
            (scratch / FILE_NAME).unlink()
        _move_in(scratch, home)
    return report


def _move_in(scratch: Path, home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(home / "lock"):
        if (home / FILE_NAME).exists():
            raise StorageError(f"a ledger was begun in {home} meanwhile, so nothing was restored there")
        for name in _files_in(scratch):
            (scratch / name).rename(home / name)
    sync_folder(home)
    sync_folder(home.parent)


def _nearest_existing(home: Path) -> Path:
    """The home or its nearest existing ancestor. Raises unless the home is empty or absent."""
    with storage_errors(home):
        # An old key would sign contradictions, and an old WAL would be replayed into the restored database.
        if home.exists() and any(home.iterdir()):
            raise StorageError(
                f"{home} is not empty, and a restore overwrites nothing. Choose another --home."
            )
        return next(folder for folder in (home, *home.parents) if folder.exists())


def _pack(folder: Path, report: Verification, path: Path) -> None:
    manifest = {"format": _FORMAT, "size": report.size, "root": report.root, "files": _digests(folder)}
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_MANIFEST, json.dumps(manifest))
        for name in _files_in(folder):
            archive.write(folder / name, name)


def _unpack(path: Path, folder: Path) -> dict[str, Any]:
    """Extract the files of known names into the folder, and return the manifest."""
    try:
        with zipfile.ZipFile(path) as archive:
            if not all(map(_is_readable, archive.infolist())):
                raise zipfile.BadZipFile("its table of contents is wrong")
            with archive.open(_MANIFEST) as packed:
                manifest: dict[str, Any] = json.loads(packed.read(_MAX_MANIFEST_BYTES))
            if manifest["format"] > _FORMAT:
                raise NewerFormat(f"{path} is a backup of a newer format. Upgrade delegation-ledger.")
            names = {FILE_NAME, *archive.namelist()}.intersection(_FILES)
            if sorted(archive.namelist()) != sorted({_MANIFEST, *names}):
                raise InvalidProof(f"{path} holds other files than a backup does")
            if sum(archive.getinfo(name).file_size for name in names) > shutil.disk_usage(folder).free:
                raise StorageError(f"there is no room in {folder.parent} for what {path} holds")
            for name in names:
                with archive.open(name) as packed, replacing(folder / name) as file:
                    shutil.copyfileobj(packed, file)
    except (KeyError, TypeError):
        raise _no_backup(path, "is no backup of a ledger", "its manifest is missing or wrong") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise _no_backup(path, "is damaged, or no backup of a ledger", error) from None
    return manifest


def _no_backup(path: Path, verdict: str, cause: object) -> InvalidProof:
    return InvalidProof(f"{path} {verdict}: {what_it_is(path, 'a backup') or cause}")


def _is_readable(member: zipfile.ZipInfo) -> bool:
    """Whether a member's header is valid. `zipfile` would report these faults as disk errors."""
    return member.header_offset >= 0 and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _digests(folder: Path) -> dict[str, str]:
    return {name: _digest(folder / name) for name in _files_in(folder)}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_in(folder: Path) -> list[str]:
    return [name for name in _FILES if (folder / name).exists()]


def _require_intact(report: Verification, home: Path, refusal: str) -> Verification:
    """Raise if the report has damage, else return it. Either names `home` and not the scratch folder."""
    if damage := report.first_damage:
        detail = damage.detail.replace(str(report.home), str(home))
        raise TamperError(f"{refusal}: {detail} ({damage.damage})")
    report.home = home
    return report


@contextmanager
def _scratch(within: Path) -> Iterator[Path]:
    """A private folder on the file system of the destination, so that a rename finishes the job."""
    if not within.is_dir():
        raise StorageError(f"{within} is not a folder")
    with storage_errors(within), TemporaryDirectory(prefix=".ledger-", dir=within) as name:
        yield Path(name)
