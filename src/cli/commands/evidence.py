"""The `ledger evidence` command."""

import sys
from base64 import b64encode
from typing import Annotated

import typer

from ledger.chain.names import as_digest
from ledger.render.text import visible

from .. import session
from ..json_output import print_json
from ..options import Home, Json

DETAILS = """
The content is checked against its digest first. Into a pipe or a file, it goes byte for byte.
"""
EXAMPLES = """
ledger evidence sha256:9f86d081… > output.txt
"""


def run(
    digest: Annotated[str, typer.Argument(metavar="DIGEST", help="The sha256:… that a result cites.")],
    as_json: Json = False,
    home: Home = None,
) -> None:
    with session.reader(home) as ledger:
        content = ledger.evidence(digest)
    if as_json:
        print_json({"digest": as_digest(digest), "size": len(content), "base64": b64encode(content).decode()})
    elif sys.stdout.isatty():
        sys.stdout.write(visible(content.decode(errors="backslashreplace")).removesuffix("\n") + "\n")
    else:
        sys.stdout.buffer.write(content)
