"""The entry point of `python -m ledger_cli`."""

from .app import main

main()
