from functools import cache
from hashlib import sha256

import pytest

from ledger.errors import TamperError
from ledger.proofs.proving import (
    check_consistency,
    check_inclusion,
    prove_consistency,
    prove_inclusion,
    root_of,
)

SIZES = range(1, 41)


@cache
def reference(start, end):
    """The definition in RFC 6962, section 2.1, sharing no code with ours."""
    if end - start == 1:
        return sha256(b"\x00entry %d" % start).digest()
    middle = start + max(2**power for power in range(8) if 2**power < end - start)
    return sha256(b"\x01" + reference(start, middle) + reference(middle, end)).digest()


def subtree(level, offset):
    return reference(offset << level, offset + 1 << level)


def flipped(digest):
    return bytes([digest[0] ^ 1]) + digest[1:]


def corruptions(proof):
    for at, digest in enumerate(proof):
        for replacement in ([flipped(digest)], [digest[:-1]], [digest, digest], []):
            yield [*proof[:at], *replacement, *proof[at + 1 :]]
    yield [*proof, bytes(32)]


@pytest.mark.parametrize("size", SIZES)
def test_every_leaf_is_proved_and_no_corrupt_proof_passes(size):
    root = reference(0, size)
    assert root_of(size, subtree) == root
    for index in range(size):
        leaf, proof = subtree(0, index), prove_inclusion(index, size, subtree)
        check_inclusion(leaf, index, size, proof, root)
        for arguments in [
            *((leaf, index, size, corrupt, root) for corrupt in corruptions(proof)),
            *((leaf, other, size, proof, root) for other in (index - 1, index + 1)),
            (flipped(leaf), index, size, proof, root),
            (leaf, index, size, proof, flipped(root)),
        ]:
            with pytest.raises(TamperError):
                check_inclusion(*arguments)


@pytest.mark.parametrize("size", SIZES)
def test_every_earlier_size_is_proved_and_no_corrupt_proof_passes(size):
    root = reference(0, size)
    for old_size in range(1, size + 1):
        old_root, proof = reference(0, old_size), prove_consistency(old_size, size, subtree)
        check_consistency(old_size, old_root, size, root, proof)
        for arguments in [
            *((old_size, old_root, size, root, corrupt) for corrupt in corruptions(proof)),
            (old_size, flipped(old_root), size, root, proof),
            (old_size, old_root, size, flipped(root), proof),
        ]:
            with pytest.raises(TamperError):
                check_consistency(*arguments)


@pytest.mark.parametrize(
    ("prove", "position"),
    [(prove_inclusion, -1), (prove_inclusion, 5), (prove_consistency, 0), (prove_consistency, 6)],
)
def test_nothing_outside_the_tree_is_proved(prove, position):
    with pytest.raises(ValueError, match="a tree of 5 leaves"):
        prove(position, 5, subtree)
