"""Prints the output of `--json`."""

import sys
from typing import TYPE_CHECKING

from ledger.render.json_text import dumps, trace_pieces

if TYPE_CHECKING:
    from ledger.chain.model import Trace


def print_json(value: object) -> None:
    sys.stdout.write(dumps(value, indented=True) + "\n")


def print_trace_json(trace: "Trace") -> None:
    sys.stdout.writelines([*trace_pieces(trace, indented=True), "\n"])
