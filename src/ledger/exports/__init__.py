"""What leaves the ledger to be handed on."""
