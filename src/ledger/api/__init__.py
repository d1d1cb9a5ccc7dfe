"""The one API under Python programs, the command line and the server: `Ledger`, and its read-only base."""
