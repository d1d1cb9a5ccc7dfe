"""The Merkle tree. No I/O."""
