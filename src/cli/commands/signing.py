"""Commands that use the ledger's key."""

import sys

import typer

from .. import session
from ..options import Home, Json


def checkpoint(as_json: Json = False, home: Home = None) -> None:
    """Print a signed checkpoint of the log. Keep it where the ledger's owner cannot change it."""
    from ledger.integrity.signing import sign_checkpoint
    from ledger.proofs.notes import to_base64

    from ..json_output import print_json

    with session.log(home) as log:
        signed, note = sign_checkpoint(log)
    if as_json:
        print_json(vars(signed) | {"root": to_base64(signed.root), "note": note.decode()})
    else:
        sys.stdout.buffer.write(note)


def key(as_json: Json = False, home: Home = None) -> None:
    """Print the verifier key, with which others check this ledger's checkpoints and bundles."""
    from ledger.integrity.signing import verifier_key

    from ..json_output import print_json

    with session.log(home) as log:
        verifier = verifier_key(log)
    if as_json:
        print_json({"origin": verifier.name, "key": str(verifier)})
    else:
        typer.echo(str(verifier))
