"""The Merkle tree of RFC 6962, section 2.1, grown one leaf at a time."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

HASH_SIZE = 32


def hash_leaf(entry: bytes) -> bytes:
    return sha256(b"\x00" + entry).digest()


def hash_children(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Subtree(NamedTuple):
    """The complete subtree over the 2**level leaves from offset * 2**level on. It never changes."""

    level: int
    offset: int
    hash: bytes


class Frontier:
    """The tree's right edge: one complete subtree for each 1-bit of its size, the largest first.

    That is enough to add a leaf and to compute the root (RFC 9162, section 2.1.2).
    """

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self.hashes = list(hashes)
        if len(self.hashes) != size.bit_count() or any(len(part) != HASH_SIZE for part in self.hashes):
            raise ValueError(f"a tree of {size} leaves has {size.bit_count()} hashes on its edge")

    def add(self, leaf: bytes) -> list[Subtree]:
        """Add a leaf's hash, and return the subtrees that it completes."""
        completed: list[Subtree] = []
        offset, top = self.size, leaf
        while offset & 1:  # A right child completes its parent.
            offset, top = offset >> 1, hash_children(self.hashes.pop(), top)
            completed.append(Subtree(len(completed) + 1, offset, top))
        self.hashes.append(top)
        self.size += 1
        return completed

    def root(self) -> bytes:
        if not self.hashes:
            return sha256().digest()
        root = self.hashes[-1]
        for left in reversed(self.hashes[:-1]):
            root = hash_children(left, root)
        return root
