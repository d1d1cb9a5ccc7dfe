"""Checks a ledger or a bundle."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.errors import InvalidProof

from .. import session
from ..exits import FOUND_SOMETHING
from ..options import Checkpoints, Home, Json, Key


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
        _verify_bundle(file, key, checkpoints or [], as_json=as_json)
    else:
        _verify_ledger(home, key, checkpoints or [], as_json=as_json)


def _verify_ledger(home: Path | None, key: str | None, checkpoints: list[Path], *, as_json: bool) -> None:
    from ledger.integrity import verification

    from ..json_output import print_json
    from ..views.verification import show_verification

    folder, url = session.folder_and_url(home)
    report = verification.verify(folder, checkpoints, session.trusted_key(key), url=url)
    if as_json:
        print_json({"intact": not report.first_damage, "first_damage": report.first_damage, **vars(report)})
    else:
        show_verification(report)
    if report.first_damage:
        raise typer.Exit(FOUND_SOMETHING)


def _verify_bundle(path: Path, key: str | None, checkpoints: list[Path], *, as_json: bool) -> None:
    from ledger.integrity.bundles.comparing import compare

    from ..json_output import print_json
    from ..views.bundle import show_verified, summary, warn

    opened = session.bundle(path, key)
    comparisons = [compare(opened, kept) for kept in checkpoints]
    if as_json:
        print_json({"verified": True, **summary(opened, path), "compared": comparisons})
        warn(opened)
    else:
        show_verified(opened, path, comparisons)
    if unlinked := [each.file for each in comparisons if each.agreed is None]:
        raise InvalidProof(f"{path} cannot be compared with {unlinked[0]}: no proof in either links the two")
