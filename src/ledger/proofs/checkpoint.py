"""A checkpoint: a log's name, size and root, as a signed note's text (c2sp.org/tlog-checkpoint, v1.0.0)."""

import re
from dataclasses import dataclass
from typing import Self

from ledger.errors import InvalidProof
from ledger.proofs.merkle import HASH_SIZE
from ledger.proofs.notes import from_base64, to_base64


@dataclass(frozen=True)
class Checkpoint:
    """A log's name, size and Merkle root."""

    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a checkpoint's text. Extension lines are legal, and ignored."""
        *lines, after_last = text.split("\n")
        if len(lines) < 3 or after_last or not all(lines):
            raise InvalidProof("a checkpoint has an origin, a size and a root, each on a line of its own")
        origin, size, encoded_root = lines[:3]
        if not re.fullmatch(r"0|[1-9][0-9]{0,18}", size) or int(size) >= 2**63:
            raise InvalidProof("the checkpoint's size is not a plain decimal number below 2**63")
        root = from_base64(encoded_root, "the checkpoint's root")
        if len(root) != HASH_SIZE:
            raise InvalidProof(f"the checkpoint's root is not {HASH_SIZE} bytes long")
        return cls(origin, int(size), root)

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{to_base64(self.root)}\n"
