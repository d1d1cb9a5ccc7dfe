"""The `ledger checkpoint` command."""

import sys

import typer

from ledger import Ledger

from ..exits import FOUND_SOMETHING
from ..json_output import print_json
from ..options import Home, Json
from ..views.attestations import warn_of_failures

DETAILS = """
Keep it where the ledger's owner cannot change it. `ledger verify` then shows any change up to that point.
"""
EXAMPLES = """
ledger checkpoint > today.checkpoint
"""


def run(as_json: Json = False, home: Home = None) -> None:
    with Ledger.open(home) as ledger:
        signed = ledger.checkpoint()
    if as_json:
        print_json(signed)
    else:
        sys.stdout.buffer.write(signed.note.encode())
    warn_of_failures(signed.failures)
    if signed.failures:
        raise typer.Exit(FOUND_SOMETHING)
