"""Commands that erase content, or protect it from that."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from .. import session
from ..exits import FOUND_SOMETHING
from ..options import By, Full, Home, Json, start_of

if TYPE_CHECKING:
    from ledger.integrity.erasure import Select

Family = Annotated[str | None, typer.Argument(metavar="[TASK]", help="This task and those below it.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It stays in the log.")]


def erase(
    task: Family = None,
    before: Annotated[
        datetime | None,
        typer.Option(
            "--before",
            "--older-than",
            parser=start_of,
            metavar="WHEN",
            help="All before a date, or an age: 180d.",
        ),
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="This person's tasks, and their name.")
    ] = None,
    matching: Annotated[
        str | None, typer.Option(metavar="TEXT", help="All that holds this text, in any case.")
    ] = None,
    copies: Annotated[
        bool, typer.Option("--copies", help="Also the other copies that the preview lists.")
    ] = False,
    reason: Reason = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only a preview is shown.")] = False,
    finish: Annotated[bool, typer.Option("--finish", help="Complete an erasure that was cut short.")] = False,
    by: By = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Erase content for good. Structure, lateness and proofs remain."""
    from ledger.config.environment import login
    from ledger.integrity import erasure

    from ..json_output import print_json
    from ..views.erasure import show_receipt

    if sum(choice is not None for choice in (task, before, person, matching, finish or None)) != 1:
        raise typer.BadParameter("give exactly one of TASK, --before, --person, --matching and --finish")
    with session.log(home) as log:
        if finish:
            typer.echo(
                "The erased text has left the files." if erasure.finish(log) else "No erasure is unfinished."
            )
            return
        select = _selection(task, before, person, matching)
        if yes:
            receipt = erasure.erase(
                log, select, with_copies=copies, reason=_required(reason), person=by or login()
            )
        else:
            receipt = erasure.preview(log, select, with_copies=copies)
    if as_json:
        print_json(receipt)
    else:
        show_receipt(receipt, full=full)
    if yes and receipt.held:
        raise typer.Exit(FOUND_SOMETHING)


def _selection(
    task: str | None, before: datetime | None, person: str | None, matching: str | None
) -> "Select":
    from ledger.chain.names import find_task
    from ledger.integrity.selecting import ByAge, ByPerson, ByTask, ByText

    if task is not None:
        return lambda log: ByTask(log, [find_task(log, task)])
    if before is not None:
        return lambda _: ByAge(before)
    return lambda log: ByText(log, matching or "") if person is None else ByPerson(log, person)


def hold(
    task: Family = None,
    reason: Reason = None,
    release: Annotated[bool, typer.Option("--release", help="End the task's hold.")] = False,
    by: By = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Protect a task from erasure with a legal hold. Without a task, list the holds."""
    from ledger.config.environment import login
    from ledger.integrity import holds

    from ..json_output import print_json
    from ..views.erasure import show_holds

    if task is None and (release or reason):
        raise typer.BadParameter("name the task")
    with session.log(home) as log:
        if task is not None:
            change = holds.release if release else holds.place
            change(log, task, reason=_required(reason), person=by or login())
        with log.snapshot() as snapshot:
            standing = holds.holds(snapshot)
    (print_json if as_json else show_holds)(standing)


def _required(reason: str | None) -> str:
    if reason is None:
        raise typer.BadParameter("give --reason; the log has to say why")
    return reason
