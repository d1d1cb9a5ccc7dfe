"""The `ledger erase` command."""

from datetime import datetime
from typing import Annotated

import typer

from ledger import Ledger
from ledger.integrity import erasure

from .. import session
from ..exits import FOUND_SOMETHING
from ..filters import explain_no_match
from ..json_output import print_json
from ..options import By, Full, Home, Json, Reason, required
from ..times import start_of
from ..views.erasure import show_receipt

DETAILS = """
Name a task, or give one of --before, --person and --matching. Without --yes, it only shows a preview.
"""
EXAMPLES = """
ledger erase --matching customer@example.com
ledger erase --before 180d --reason "Retention." --yes
"""


def run(
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="Erase this task and all below it.")
    ] = None,
    before: Annotated[
        datetime | None,
        typer.Option(
            "--before",
            "--older-than",
            parser=start_of,
            metavar="WHEN",
            help="Erase all content from before a date, or older than an age such as 180d.",
        ),
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="Erase this person's tasks, and their name.")
    ] = None,
    matching: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="Erase every entry's content that holds this text, in any case or escaping."
        ),
    ] = None,
    copies: Annotated[
        bool, typer.Option("--copies", help="Also erase the other copies that the preview lists.")
    ] = False,
    reason: Reason = None,
    yes: Annotated[bool, typer.Option("--yes", help="Really erase. It needs --reason.")] = False,
    finish: Annotated[bool, typer.Option("--finish", help="Complete an erasure that was cut short.")] = False,
    by: By = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if sum(choice is not None for choice in (task, before, person, matching, finish or None)) != 1:
        raise typer.BadParameter("give exactly one of TASK, --before, --person, --matching and --finish")
    if finish:
        with session.log(home) as log:
            was_unfinished = erasure.finish(log)
        typer.echo("The erased text has left the files." if was_unfinished else "No erasure is unfinished.")
        return
    with Ledger.open(home) as ledger:
        receipt = ledger.erase(
            task,
            before=before,
            person=person,
            matching=matching,
            reason=required(reason) if yes else "",
            copies=copies,
            by=by,
            dry_run=not yes,
        )
    if as_json:
        print_json(receipt)
    else:
        show_receipt(receipt, full=full)
    if person is not None and not (receipt.erased or receipt.held or receipt.names or receipt.spans):
        explain_no_match(home, {"person": person})
    if yes and receipt.held:
        raise typer.Exit(FOUND_SOMETHING)
