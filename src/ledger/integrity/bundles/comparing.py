"""Compares a bundle with evidence that was kept apart from it: checkpoints, and other bundles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger.config.file_kinds import what_it_is
from ledger.errors import InvalidProof, TamperError
from ledger.integrity.bundles import container
from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.verifying import open_bundle
from ledger.integrity.signing import known_keys, read_note
from ledger.proofs.checkpoint import Checkpoint
from ledger.proofs.notes import Verifier, open_note
from ledger.proofs.proving import root_of
from ledger.store import Log


@dataclass(frozen=True)
class Comparison:
    """The result of comparing a bundle with a checkpoint or another bundle."""

    file: Path
    size: int
    """The size of the log when the file was signed."""
    agreed: int | None
    """How many entries, from the first on, both prove to be the same. None if no proof links the two."""


def compare(bundle: Bundle, path: Path) -> Comparison:
    roots = signed_roots(path, [bundle.key])
    shared = roots.keys() & bundle.roots.keys()
    for size in shared:
        if roots[size] != bundle.roots[size]:
            raise TamperError(f"the bundle and {path} show different histories of the first {size} entries")
    return Comparison(path, max(roots), max(shared, default=None))


def signed_roots(path: Path, trusted: Sequence[Verifier]) -> Mapping[int, bytes]:
    """The roots, by size, that a checkpoint or a bundle proves."""
    note = read_note(path)
    if note.startswith(container.MAGIC):
        other = open_bundle(path, None)
        if other.key not in trusted:
            raise TamperError(f"{path}: it was signed with another key, {other.key}")
        return other.roots
    try:
        checkpoint = Checkpoint.parse(open_note(note, trusted)[0])
    except (InvalidProof, TamperError) as error:
        raise type(error)(f"{path}: {what_it_is(path, 'a checkpoint') or error}") from None
    return {checkpoint.size: checkpoint.root}


def size_extended(log: Log, previous: Path) -> int | None:
    """The size of an earlier checkpoint or bundle, or None for 0. Raises unless the log extends it."""
    size, root = max(signed_roots(previous, known_keys(log.home)).items())
    with log.snapshot() as snapshot:
        if size > snapshot.frontier().size or root_of(size, snapshot.subtree_hash) != root:
            raise TamperError(f"the log does not extend {previous}. Run `ledger verify`.")
    return size or None
