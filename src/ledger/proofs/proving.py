"""Inclusion and consistency proofs (RFC 9162, sections 2.1.3 and 2.1.4). Hashes run from the bottom up."""

from collections.abc import Callable, Sequence

from ledger.errors import TamperError
from ledger.proofs.merkle import HASH_SIZE, Frontier, hash_children

SubtreeHash = Callable[[int, int], bytes]
"""Gives the hash of the complete subtree with this level and offset. Level 0 is the leaves."""


def root_of(size: int, subtree: SubtreeHash) -> bytes:
    """The root that the tree had at this size."""
    return _range_hash(0, size, subtree) if size else Frontier().root()


def prove_inclusion(index: int, size: int, subtree: SubtreeHash) -> list[bytes]:
    if not 0 <= index < size:
        raise ValueError(f"a tree of {size} leaves has no leaf {index}")
    proof: list[bytes] = []
    start, end = 0, size
    while end - start > 1:
        start, end = _descend(start, end, index, subtree, proof)
    return proof[::-1]


def prove_consistency(old_size: int, size: int, subtree: SubtreeHash) -> list[bytes]:
    if not 0 < old_size <= size:
        raise ValueError(f"a tree of {size} leaves does not extend one of {old_size}")
    proof: list[bytes] = []
    start, end = 0, size
    while end > old_size:
        start, end = _descend(start, end, old_size - 1, subtree, proof)
    if start:  # Otherwise this range is the old tree, whose root the verifier has.
        proof.append(_range_hash(start, end, subtree))
    return proof[::-1]


def check_inclusion(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> None:
    """Raise unless the proof places the leaf in the tree.

    Take `size` and `root` together from one checkpoint: a proof alone does not pin the size.
    """
    if not 0 <= index < size:
        raise TamperError(f"a tree of {size} entries has no entry {index}")
    if _climb(index, size - 1, leaf, proof)[1] != root:
        raise TamperError("the inclusion proof does not lead to the root")


def check_consistency(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> None:
    """Raise unless the proof shows that the tree extends the old one.

    An empty old tree is outside the RFC, and up to the caller.
    """
    if not 0 < old_size <= size:
        raise TamperError(f"a tree of {size} entries cannot be shown to extend one of {old_size}")
    if old_size == size:
        if proof or old_root != root:
            raise TamperError(f"two trees of {size} entries must have one root, and need no proof")
        return
    if not proof:
        raise TamperError("the consistency proof is empty")
    first, *rest = [old_root, *proof] if old_size.bit_count() == 1 else proof
    position, last = old_size - 1, size - 1
    while position & 1:
        position, last = position >> 1, last >> 1
    if _climb(position, last, first, rest) != (old_root, root):
        raise TamperError("the consistency proof does not lead to both roots")


def _climb(position: int, last: int, start: bytes, proof: Sequence[bytes]) -> tuple[bytes, bytes]:
    """Hash up the proof. Returns the root over all leaves up to `start`, and the root of the whole tree."""
    if any(len(each) != HASH_SIZE for each in (start, *proof)):
        raise TamperError(f"a hash in the proof is not {HASH_SIZE} bytes long")
    old = new = start
    for sibling in proof:
        if last == 0:
            raise TamperError("the proof is too long")
        if position & 1 or position == last:
            old, new = hash_children(sibling, old), hash_children(sibling, new)
            while (
                position and not position & 1
            ):  # On the right edge, a node without a sibling moves up as it is.
                position, last = position >> 1, last >> 1
        else:
            new = hash_children(new, sibling)
        position, last = position >> 1, last >> 1
    if last:
        raise TamperError("the proof is too short")
    return old, new


def _descend(start: int, end: int, leaf: int, subtree: SubtreeHash, proof: list[bytes]) -> tuple[int, int]:
    """Enter the half that holds the leaf, and add the other's hash to the proof."""
    middle = _middle(start, end)
    entered, other = ((start, middle), (middle, end)) if leaf < middle else ((middle, end), (start, middle))
    proof.append(_range_hash(*other, subtree))
    return entered


def _range_hash(start: int, end: int, subtree: SubtreeHash) -> bytes:
    if (end - start).bit_count() == 1:
        level = (end - start).bit_length() - 1
        return subtree(level, start >> level)
    middle = _middle(start, end)
    return hash_children(_range_hash(start, middle, subtree), _range_hash(middle, end, subtree))


def _middle(start: int, end: int) -> int:
    """Where a range splits: the left half is the greatest power of two that is less than the whole."""
    return start + (1 << (end - start - 1).bit_length() - 1)
