"""The `ledger checkpoint` command."""

import sys

from ledger import Ledger

from ..json_output import print_json
from ..options import Home, Json


def run(as_json: Json = False, home: Home = None) -> None:
    with Ledger.open(home) as ledger:
        signed = ledger.checkpoint()
    if as_json:
        print_json(signed)
    else:
        sys.stdout.buffer.write(signed.note.encode())
