"""The `ledger agents` commands."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.sources.checks import check_agents

from ..exits import FOUND_SOMETHING
from ..help import Command, Group
from ..json_output import print_json
from ..options import Json
from ..views.agents import show_agents

group = typer.Typer(cls=Group)


@group.command(cls=Command, epilog="ledger agents check .claude/agents")
def check(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="Definition files, or folders that have a folder `agents` below them."
        ),
    ],
    runtime: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The runtime that the files are for, if their folder does not show it."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the authority that each agent really gets, and what is wrong with its definition."""
    checked = check_agents(paths, runtime and "-".join(runtime.lower().split()))
    (print_json if as_json else show_agents)(checked)
    if any(agent.findings for agent in checked):
        raise typer.Exit(FOUND_SOMETHING)
