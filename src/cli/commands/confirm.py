"""The `ledger confirm` command."""

from typing import Annotated

import typer

from ledger.audit.confirmations import awaiting, confirm
from ledger.config.environment import login

from .. import session
from ..json_output import print_json
from ..options import By, DryRun, Home, Json, Reason, position, required
from ..views.confirmations import show_confirmed

DETAILS = """
On a server, such an entry is left out of traces and audits, and raises the finding foreign-entry.
"""
EXAMPLES = """
ledger confirm 24 --reason "It took over from laptop-7."
"""


def run(
    positions: Annotated[
        list[int],
        typer.Argument(
            metavar="POSITION...", parser=position, help="The entries' positions, from the finding."
        ),
    ],
    with_alike: Annotated[
        bool,
        typer.Option(
            "--all", help="Also confirm the other entries that the same tokens put into the same tasks."
        ),
    ] = False,
    reason: Reason = None,
    by: By = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with session.log(home) as log:
        with log.snapshot() as snapshot:
            entries = awaiting(snapshot, positions, with_alike=with_alike)
        if not dry_run:
            confirm(log, entries, reason=required(reason), person=by or login(), writer="recorder")
    if as_json:
        print_json({"dry_run": dry_run, "confirmed": [each.position for each in entries]})
    else:
        show_confirmed(entries, dry_run=dry_run)
