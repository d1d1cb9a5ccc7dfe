"""The Merkle tree, its proofs, signed notes and checkpoints. No I/O."""
