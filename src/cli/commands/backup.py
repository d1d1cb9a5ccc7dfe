"""The `ledger backup` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.integrity import backups

from .. import session
from ..options import Home
from ..views.verification import show_backup

DETAILS = """
The ledger may be in use meanwhile. The private key is not copied.
"""
EXAMPLES = """
ledger backup monday.backup
"""


def run(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The file to write. It must not exist yet.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Another way to give FILE.")
    ] = None,
    home: Home = None,
) -> None:
    path = file or output
    if not path or (file and output):
        raise typer.BadParameter("name one file to make, as in `ledger backup ledger.backup`")
    folder, url = session.folder_and_url(home)
    show_backup(backups.back_up(folder, path, url=url), path)
