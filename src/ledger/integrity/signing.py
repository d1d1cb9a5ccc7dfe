"""The ledger's key, and the checkpoints that it signs."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ledger.errors import InvalidProof, StorageError, TamperError
from ledger.files import locked, replacing, storage_errors
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.notes import MAX_NOTE_BYTES, Signer, Verifier, open_note, split_note, unverified_text
from ledger.proofs.proving import check_consistency, prove_consistency, root_of
from ledger.store import Log, Snapshot
from ledger.text import decode

KEY = "signing.key"
EARLIER_KEYS = "earlier-keys"
"""One verifier key a line: those of the ledgers that this one was restored from."""
LAST_CHECKPOINT = "checkpoint"
ATTESTED = "attested"
"""A folder with the last checkpoint that each witness, and the timestamp authority, signed."""


@dataclass(frozen=True)
class Signed:
    """The size and the time of the ledger's last checkpoint."""

    size: int | None
    """None if the checkpoint cannot be read."""
    time: datetime


@dataclass(frozen=True)
class SignedCheckpoint:
    """The log's size and root at one moment, under the ledger's signature."""

    origin: str
    size: int
    root: str
    """In base64."""
    note: str
    """The signed text, to be kept byte for byte."""
    key: str
    """The verifier key."""
    failures: tuple[str, ...] = ()
    """Why `note` lacks a cosignature or the timestamp that the settings ask for."""


def last_signed(home: Path) -> Signed | None:
    """The last checkpoint in the ledger's folder, unverified."""
    path = home / LAST_CHECKPOINT
    if not path.exists():
        return None
    time = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    try:
        return Signed(Checkpoint.parse(unverified_text(read_note(path))).size, time)
    except InvalidProof:
        return Signed(None, time)


def verifier_key(log: Log) -> Verifier:
    with _signing(log) as signer:
        return signer.verifier


def known_keys(home: Path) -> list[Verifier]:
    """The ledger's own verifier key, if it has one yet, and the earlier ones."""
    with storage_errors(home):
        own = [_read_signer(home).verifier] if (home / KEY).exists() else []
        earlier = (
            (home / EARLIER_KEYS).read_text("utf-8", "replace").split()
            if (home / EARLIER_KEYS).exists()
            else []
        )
        return [*own, *map(Verifier.parse, earlier)]


def sign_checkpoint(log: Log) -> tuple[Checkpoint, bytes]:
    """Sign the log as it stands, unless that would contradict the last checkpoint."""
    with _signing(log) as signer:
        last = log.home / LAST_CHECKPOINT
        with log.snapshot() as snapshot:
            tree = snapshot.frontier()
            checkpoint = Checkpoint(signer.name, tree.size, tree.root())
            if last.exists():
                _check_extends(snapshot, last, signer.verifier, checkpoint)
        note = signer.sign(checkpoint.text)
        # Saved before it is handed out, so that no later checkpoint can contradict it.
        with replacing(last) as file:
            file.write(note)
        return checkpoint, note


def sign_prefix(log: Log, size: int) -> bytes:
    """Sign the first `size` entries. The whole log is signed first, so this contradicts nothing."""
    newest, note = sign_checkpoint(log)
    if newest.size == size:
        return note
    with log.snapshot() as snapshot:
        root = root_of(size, snapshot.subtree_hash)
        proof = prove_consistency(size, newest.size, snapshot.subtree_hash)
    check_consistency(size, root, newest.size, newest.root, proof)
    with _signing(log) as signer:
        return signer.sign(Checkpoint(newest.origin, size, root).text)


def keep_checkpoint(log: Log, folder: Path) -> Path | None:
    return keep_note(sign_checkpoint(log)[1], folder)


def keep_note(note: bytes, folder: Path) -> Path | None:
    """Write a checkpoint into the folder, unless it has that one already. None is ever overwritten.

    So one with outside proof gets a file of its own, whose name counts the proofs.
    """
    text, (_, *proofs) = split_note(note)
    checkpoint, attested = Checkpoint.parse(text), f"-attested-{len(proofs)}" * bool(proofs)
    path = folder / f"{checkpoint.origin.rpartition('/')[2]}-{checkpoint.size:012}{attested}.checkpoint"
    with storage_errors(folder):
        if path.exists():
            return None
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(note)
    return path


def read_note(path: Path) -> bytes:
    """Read a signed note, undoing what editors, shells, mail and pasting do to it."""
    try:
        with path.open("rb") as file:
            note = file.read(MAX_NOTE_BYTES + 1)
    except OSError as error:
        raise InvalidProof(f"cannot read {path}: {error.strerror}") from None
    if len(note) > MAX_NOTE_BYTES:
        return note  # For the parser to refuse.
    return _as_signed(decode(note, "replace")).encode()


def _as_signed(pasted: str) -> str:
    """The note without indentation, quoting, code fences and the text outside those.

    The signature still has to match it.
    """
    lines = (re.sub(r"^[\s>]+", "", line).rstrip() for line in re.split(r"\r\n?|\n", pasted))
    parts = re.split(r"^(?:`{3,}|~{3,}) ?\w*$", "\n".join(lines), flags=re.MULTILINE)
    signed = [part for part in parts if "\n— " in part]
    if len(signed) > 1:
        raise InvalidProof(f"the file has {len(signed)} signed notes; keep one checkpoint in it")
    return "".join(signed or parts).strip() + "\n"


def _check_extends(snapshot: Snapshot, last: Path, key: Verifier, new: Checkpoint) -> None:
    try:
        old = Checkpoint.parse(open_note(read_note(last), [key])[0])
        if old.size > new.size:
            raise TamperError(f"{old.size} entries were signed, and the log has {new.size}")
        if old.size:
            proof = prove_consistency(old.size, new.size, snapshot.subtree_hash)
            check_consistency(old.size, old.root, new.size, new.root, proof)
    except (TamperError, InvalidProof) as error:
        raise TamperError(
            f"nothing was signed, because the log does not extend its last checkpoint ({last}): {error}."
            " Run `ledger verify`."
        ) from None


@contextmanager
def _signing(log: Log) -> Iterator[Signer]:
    """The signer, under a lock that one process holds at a time. The key is made at first use."""
    if not log.exists:
        log.create()
    with storage_errors(log.home), locked(log.home / "signing.lock"):
        if not (log.home / KEY).exists():
            if (log.home / LAST_CHECKPOINT).exists():
                raise StorageError(
                    f"{log.home / KEY} is gone. Put it back, or to go on under a new key, move"
                    f" {log.home / LAST_CHECKPOINT} away."
                )
            signer = Signer(f"delegation-ledger/{secrets.token_hex(8)}", secrets.token_bytes(32))
            with replacing(log.home / KEY) as file:
                file.write(f"{signer.encode()}\n".encode())
        yield _read_signer(log.home)


def _read_signer(home: Path) -> Signer:
    try:
        return Signer.parse((home / KEY).read_text("utf-8", "replace"))
    except InvalidProof as error:
        raise StorageError(f"{home / KEY} is damaged: {error}") from None
