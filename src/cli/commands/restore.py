"""The `ledger restore` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.integrity import backups

from .. import session
from ..options import Checkpoints, Home, Key
from ..views.verification import show_restore

DETAILS = """
It restores into a new or empty folder. With LEDGER_URL, the log goes into that database.
"""
EXAMPLES = """
ledger restore monday.backup --home restored
"""


def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `ledger backup`.")],
    checkpoints: Checkpoints = None,
    key: Key = None,
    home: Home = None,
) -> None:
    folder, url = session.folder_and_url(home)
    show_restore(backups.restore(file, folder, checkpoints or [], session.trusted_key(key), url=url))
