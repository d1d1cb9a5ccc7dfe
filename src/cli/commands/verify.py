"""The `ledger verify` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.errors import InvalidProof
from ledger.integrity.attestations import trusted_attesters
from ledger.integrity.bundles.bundle import Bundle
from ledger.integrity.bundles.comparing import compare
from ledger.integrity.bundles.summary import summarise_bundle
from ledger.integrity.bundles.verifying import open_bundle

from .. import session
from ..exits import FOUND_SOMETHING
from ..json_output import print_json
from ..options import Checkpoints, Home, Json, Key, TsaCertificate, Witnesses
from ..views.bundle import show_verified, warn
from ..views.verification import show_verification

DETAILS = """
It repairs nothing. On damage, it names the first damaged entry and exits with 1.
"""
EXAMPLES = """
ledger verify --checkpoint today.checkpoint
ledger verify case.zip --key "$VKEY"
"""


def run(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A bundle to verify, instead of the ledger.")
    ] = None,
    checkpoints: Checkpoints = None,
    key: Key = None,
    witnesses: Witnesses = None,
    tsa_certificate: TsaCertificate = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if file:
        opened = open_bundle(
            file, session.trusted_key(key), trusted_attesters(witnesses or (), tsa_certificate)
        )
        _show_bundle(opened, file, checkpoints or [], as_json=as_json)
        return
    with session.reader(home) as ledger:
        report = ledger.verify(
            *checkpoints or (), key=key, witnesses=witnesses or (), tsa_certificate=tsa_certificate
        )
    if as_json:
        print_json({"intact": report.intact, "first_damage": report.first_damage, **vars(report)})
    else:
        show_verification(report)
    if not report.intact:
        raise typer.Exit(FOUND_SOMETHING)


def _show_bundle(opened: Bundle, path: Path, checkpoints: list[Path], *, as_json: bool) -> None:
    comparisons = [compare(opened, kept) for kept in checkpoints]
    if as_json:
        print_json({"verified": True, **vars(summarise_bundle(opened, path)), "compared": comparisons})
        warn(opened)
    else:
        show_verified(summarise_bundle(opened, path), comparisons)
    if unlinked := [each.file for each in comparisons if each.agreed is None]:
        raise InvalidProof(
            f"{path} cannot be compared with {unlinked[0]}: no proof in either links the two."
            " Ask for a bundle that is made with that file as --previous."
        )
