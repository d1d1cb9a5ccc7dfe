"""The `ledger key` command."""

import typer

from ledger.integrity.signing import verifier_key

from .. import session
from ..json_output import print_json
from ..options import Home, Json

EXAMPLES = """
ledger key
"""


def run(as_json: Json = False, home: Home = None) -> None:
    with session.log(home) as log:
        verifier = verifier_key(log)
    if as_json:
        print_json({"origin": verifier.name, "key": str(verifier)})
    else:
        typer.echo(str(verifier))
