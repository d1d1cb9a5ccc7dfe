"""Checks the log against signed checkpoints: the only check that a rewritten ledger cannot pass."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ledger.audit.report.integrity import Attestation
from ledger.config.file_kinds import what_it_is
from ledger.errors import InvalidProof, StorageError, TamperError
from ledger.integrity import signing
from ledger.integrity.damage import Damage, NothingToCheck
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.merkle import Frontier
from ledger.proofs.notes import Verifier, open_note, unverified_text
from ledger.store.inspection import Inspection, is_environment_error


@dataclass(frozen=True)
class KeptCheckpoint:
    """A checkpoint as a file states it. Its signature is yet to be checked."""

    path: Path
    note: bytes
    checkpoint: Checkpoint


def read_kept(paths: Iterable[Path]) -> list[KeptCheckpoint]:
    """Read checkpoint files, smallest tree first. A folder means all *.checkpoint in it."""
    return sorted(map(_read, _files(paths)), key=lambda kept: kept.checkpoint.size)


def read_last(home: Path) -> bytes | None:
    """The ledger's own last checkpoint. Call this before taking the snapshot, so that it is not newer."""
    path = home / signing.LAST_CHECKPOINT
    return signing.read_note(path) if path.exists() else None


def read_attested(home: Path) -> list[KeptCheckpoint]:
    """The checkpoints with outside proof in the ledger's folder. Call this too before taking the snapshot.

    One that cannot be read proves nothing, and neither does one under a key that the ledger no longer has.
    """
    found = []
    for path in (home / signing.ATTESTED).glob("*.checkpoint"):
        with suppress(InvalidProof, StorageError):
            if (each := _read(path)).checkpoint.origin in (key.name for key in signing.known_keys(home)):
                found.append(each)
    return sorted(found, key=lambda each: (each.checkpoint.size, each.path))


def outside_proof(
    home: Path,
    attested: Sequence[KeptCheckpoint],
    attestations: Sequence[Attestation],
    key: Verifier | None,
    log: Inspection,
) -> str:
    """Check that the log extends the attested checkpoints, and that no attestation failed."""
    signer = _check_extends(attested, [key] if key else _own_keys(home), log) if attested else None
    if failed := [each.sentence for each in attestations if each.failed]:
        raise Damage("unattested", " ".join(failed))
    if not signer or all(each.state != "verified" for each in attestations):
        raise NothingToCheck("present, not checked")
    return f"the log extends the attested checkpoints, signed by {signer.name}, {_whose(key)}"


def last_checkpoint(home: Path, note: bytes | None, log: Inspection) -> str:
    keys, path = _own_keys(home), home / signing.LAST_CHECKPOINT
    if note is None:
        raise NothingToCheck("the ledger's folder holds none")
    try:
        last = _parse(path, note)
    except InvalidProof as error:
        raise Damage("unreadable", str(error)) from None
    _check_extends([last], keys, log)
    return f"the log extends its own last checkpoint, of size {last.checkpoint.size:,}"


def kept_checkpoints(
    home: Path, kept: Sequence[KeptCheckpoint], key: Verifier | None, log: Inspection
) -> str:
    if not kept:
        raise NothingToCheck("none was given")
    signer = _check_extends(kept, [key] if key else _own_keys(home), log)
    largest, others = kept[-1], f" and {len(kept) - 1:,} more" * (len(kept) > 1)
    return f"the log extends {largest.path}{others}, signed by {signer.name}, {_whose(key)}"


def _whose(key: Verifier | None) -> str:
    return "the key that was given" if key else "a key from the ledger's own folder"


def _check_extends(kept: Sequence[KeptCheckpoint], keys: Sequence[Verifier], log: Inspection) -> Verifier:
    """Check that the log extends each checkpoint, and return the signer of the largest."""
    tree, leaves = Frontier(), log.leaves()
    for each in kept:
        signer, signed, agreed = _signer(each, keys), each.checkpoint, tree.size
        while tree.size < signed.size and (leaf := next(leaves, None)):
            tree.add(leaf)
        if tree.size < signed.size:
            message = f"{each.path} was signed over {signed.size:,} entries, and the log has {tree.size:,}"
            raise Damage("cut tail", message, tree.size)
        if tree.root() != signed.root:
            if agreed == signed.size:  # Another checkpoint of this size matched, so any entry may differ.
                agreed = 0
            message = f"entries {agreed} to {signed.size - 1} are not the history that {each.path} signed"
            raise Damage("rebuilt", message, agreed, signed.size - 1)
    return signer


def _signer(kept: KeptCheckpoint, keys: Sequence[Verifier]) -> Verifier:
    try:
        signer = open_note(kept.note, keys)[1]
    except TamperError as error:
        raise Damage("untrusted", f"{kept.path}: {error}") from None
    # A witness keeps one history for each origin, so under another it would cosign a second.
    if kept.checkpoint.origin != signer.name:
        raise Damage("untrusted", f"{kept.path}: its origin is not the name of the key, {signer.name}")
    return signer


def _own_keys(home: Path) -> list[Verifier]:
    try:
        return signing.known_keys(home)
    except (InvalidProof, StorageError) as error:
        if is_environment_error(error):
            raise
        raise Damage("unreadable", f"the ledger's keys: {error}") from None


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        files = sorted(path.glob("*.checkpoint")) if path.is_dir() else [path]
        if not files:
            raise InvalidProof(f"{path} holds no *.checkpoint file")
        yield from files


def _read(path: Path) -> KeptCheckpoint:
    return _parse(path, signing.read_note(path))


def _parse(path: Path, note: bytes) -> KeptCheckpoint:
    try:
        return KeptCheckpoint(path, note, Checkpoint.parse(unverified_text(note)))
    except InvalidProof as error:
        cause = what_it_is(path, "a checkpoint") or error
        raise InvalidProof(f"{path} is no checkpoint: {cause}") from None
