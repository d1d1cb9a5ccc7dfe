"""The `ledger hold` command."""

from typing import Annotated

import typer

from ledger.config.environment import login
from ledger.integrity import holds

from .. import session
from ..json_output import print_json
from ..options import By, Home, Json, Reason, required
from ..views.erasure import show_holds

DETAILS = """
Without a task, it lists the holds.
"""
EXAMPLES = """
ledger hold afaae8b7 --reason "Case 31."
ledger hold afaae8b7 --release --reason "Closed."
"""


def run(
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="The task to hold, with all below it.")
    ] = None,
    reason: Reason = None,
    release: Annotated[bool, typer.Option("--release", help="End the task's hold.")] = False,
    by: By = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if task is None and (release or reason):
        raise typer.BadParameter("name the task")
    with session.log(home) as log:
        if task is not None:
            change = holds.release if release else holds.place
            change(log, task, reason=required(reason), person=by or login())
        with log.snapshot() as snapshot:
            in_force = holds.holds(snapshot)
    (print_json if as_json else show_holds)(in_force)
