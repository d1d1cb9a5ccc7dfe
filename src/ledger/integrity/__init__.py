"""Makes the record provable and erasable: checkpoints, verification, bundles, erasure, backups."""
