"""The `ledger reread` command."""

from typing import Annotated

import typer

from ledger.ingest.corrections.rereading import reread

from .. import session
from ..exits import if_interrupted
from ..json_output import print_json
from ..options import DryRun, Home, Json
from ..views.imports import progress_bar, show_reread

DETAILS = """
It reads the kept originals again, with this version's readers, and appends what differs.
"""
EXAMPLES = """
ledger reread --dry-run
"""


def run(
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="Only this task's session. Default: all sessions.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with (
        if_interrupted("what was corrected is kept. Run it again for the rest."),
        session.log(home) as log,
        progress_bar() as progress,
    ):
        summary = reread(log, task, dry_run=dry_run, progress=progress)
    (print_json if as_json else show_reread)(summary)
