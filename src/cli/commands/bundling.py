"""The command that makes a bundle. `verify` and `trace` read one."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from .. import session
from ..options import Home, Json, PolicyFile, Since, TaskScope, Until


def bundle(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The zip file to write.")],
    task: TaskScope = None,
    payloads: Annotated[
        bool, typer.Option("--payloads/--no-payloads", help="Without them, only the structure travels.")
    ] = True,
    originals: Annotated[
        bool, typer.Option("--originals", help="Add the sources' own records, as far as they are kept.")
    ] = False,
    since: Since = None,
    until: Until = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The pack or checkpoint to extend. By default the log's last pack."
        ),
    ] = None,
    policy: PolicyFile = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Write a task's record with its proofs to a file. With a period, write its evidence pack."""
    from ledger.config.environment import login
    from ledger.config.policy import Policy
    from ledger.integrity.bundles.making import make_bundle, task_spec
    from ledger.integrity.bundles.pack import pack_spec

    from ..json_output import print_json
    from ..terminal import complain
    from ..views.bundle import show_made, summary

    if originals and not payloads:
        raise typer.BadParameter("--originals does not go with --no-payloads: they hold all the content")
    with session.log(home) as log:
        if since or until:
            with session.warehouse(home, policy, task=task, since=since, until=until) as data:
                order = pack_spec(data, payloads=payloads, previous=previous)
        elif previous:
            raise typer.BadParameter("--previous goes with --since or --until")
        elif task is None:
            raise typer.BadParameter("name a TASK, or for a period's pack give --since or --until")
        else:
            order = task_spec(log, task, Policy.load(log.home, policy), payloads=payloads)
        made = make_bundle(log, replace(order, originals=originals), output, person=login())
    if originals and not made.seal.originals:
        complain("Warning", "no originals are kept that are only of these tasks, so the bundle has none.")
    if as_json:
        print_json(summary(made, output))
    else:
        show_made(made, output)
