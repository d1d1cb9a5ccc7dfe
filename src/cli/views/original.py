"""The output of `ledger show --original`: the source's own record behind an entry."""

import sys

from ledger.ingest.originals.showing import Original
from ledger.render.text import visible

from ..terminal import complain


def show_original(original: Original) -> None:
    """Print the record alone on stdout, byte for byte into a pipe or a file. The rest goes to stderr."""
    if original.text is None:
        complain("No original", f"entry {original.position} has none: {original.reason}.")
        return
    place = (original.path or "spans in OTLP JSON") + f", line {original.line}" * bool(original.line)
    changes = "; secrets are redacted" * original.redacted + "; binary data is left out" * original.shortened
    complain("Original", f"{place}, kept by entry #{original.kept_at}{changes}.")
    record = original.text.encode(errors="surrogateescape") + b"\n"
    if sys.stdout.isatty():
        sys.stdout.write(visible(record.decode(errors="backslashreplace")))
    else:
        sys.stdout.buffer.write(record)
