"""From an instruction to its files and commits, and back: `impact`, `withdraw` and `why`."""
