"""Checks a ledger or a bundle."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import Home, Json
from . import bundling

Checkpoints = Annotated[
    list[Path] | None,
    typer.Option(
        "--checkpoint", metavar="FILE", help="A checkpoint that you kept, or a folder of them. Repeatable."
    ),
]
Key = Annotated[
    str | None, typer.Option(metavar="VKEY", help="The verifier key to trust, as `ledger key` printed it.")
]


def verify(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A bundle to verify, instead of the ledger.")
    ] = None,
    checkpoints: Checkpoints = None,
    key: Key = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Recompute everything that an answer rests on, and name the first damage. Exits with 1 on damage."""
    if file:
        bundling.verify_file(file, key, checkpoints or [], as_json=as_json)
        return

    from ledger.integrity import verification
    from ledger.proofs.notes import Verifier
    from ledger.recording.whereabouts import ledger_home, ledger_url

    from ..json_output import print_json
    from ..views.verification import show_verification

    trusted = None if key is None else Verifier.parse(key)
    report = verification.verify(ledger_home(home), checkpoints or [], trusted, url=ledger_url())
    if as_json:
        print_json({"intact": not report.first_damage, "first_damage": report.first_damage, **vars(report)})
    else:
        show_verification(report)
    if report.first_damage:
        raise typer.Exit(1)
