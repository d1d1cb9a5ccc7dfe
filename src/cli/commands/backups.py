"""Copies a ledger into one file, and back."""

from pathlib import Path
from typing import Annotated

import typer

from .. import session
from ..options import Checkpoints, Home, Key


def backup(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="The file to make.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same.")] = None,
    home: Home = None,
) -> None:
    """Copy the ledger into one new file, also while it is written to. The private key stays behind."""
    from ledger.integrity import backups

    from ..views.verification import show_backup

    path = file or output
    if not path or (file and output):
        raise typer.BadParameter("name one file to make, as in `ledger backup ledger.backup`")
    folder, url = session.folder_and_url(home)
    show_backup(backups.back_up(folder, path, url=url), path)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `ledger backup` made.")],
    checkpoints: Checkpoints = None,
    key: Key = None,
    home: Home = None,
) -> None:
    """Verify a backup, and make a ledger of it in an empty folder, or in the database of LEDGER_URL."""
    from ledger.integrity import backups

    from ..views.verification import show_restore

    folder, url = session.folder_and_url(home)
    show_restore(backups.restore(file, folder, checkpoints or [], session.trusted_key(key), url=url))
