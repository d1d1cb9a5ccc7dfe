"""The `ledger bundle` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger import Ledger

from ..exits import FOUND_SOMETHING
from ..json_output import print_json
from ..options import Home, Json, PolicyFile, Since, TaskScope, Until
from ..terminal import complain
from ..views.attestations import warn_of_failures
from ..views.bundle import show_made

DETAILS = """
The bundle of a period is an evidence pack, which also holds the report and the policy.
"""
EXAMPLES = """
ledger bundle afaae8b7 -o case.zip
ledger bundle --since 2026-10 --until 2026-12 -o q4.zip
"""


def run(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The zip file to write.")],
    task: TaskScope = None,
    payloads: Annotated[
        bool,
        typer.Option(
            "--payloads/--no-payloads",
            help="With --no-payloads, instructions, outputs and answers are left out.",
        ),
    ] = True,
    originals: Annotated[
        bool, typer.Option("--originals", help="Add the originals: the log lines and spans that were kept.")
    ] = False,
    since: Since = None,
    until: Until = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Prove that the log extends this bundle or checkpoint. For a pack, the default is the last.",
        ),
    ] = None,
    policy: PolicyFile = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if originals and not payloads:
        raise typer.BadParameter("--originals does not go with --no-payloads: they hold all the content")
    if task is None and not (since or until):
        raise typer.BadParameter("name a TASK, or for a period's pack give --since or --until")
    with Ledger.open(home) as ledger:
        made = ledger.bundle(
            output,
            task,
            since=since,
            until=until,
            payloads=payloads,
            originals=originals,
            previous=previous,
            policy=policy,
        )
    if originals and not made.originals:
        complain("Warning", "no originals are kept that are only of these tasks, so the bundle has none.")
    (print_json if as_json else show_made)(made)
    warn_of_failures(made.failures)
    if made.failures:
        raise typer.Exit(FOUND_SOMETHING)
