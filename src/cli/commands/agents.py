"""Commands about agents' definitions. They need no ledger."""

from pathlib import Path
from typing import Annotated

import typer

from ..exits import FOUND_SOMETHING
from ..options import Json

agents = typer.Typer(name="agents", no_args_is_help=True, help="Check agents' definitions before they run.")


@agents.command()
def check(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Definitions, or folders to search for `agents`.")
    ],
    runtime: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose the files are, if their folder does not say.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the authority that each agent really gets, and what is wrong with its definition."""
    from ledger.sources.checks import check_agents

    from ..json_output import print_json
    from ..views.agents import show_agents

    checked = check_agents(paths, runtime)
    (print_json if as_json else show_agents)(checked)
    if any(agent.findings for agent in checked):
        raise typer.Exit(FOUND_SOMETHING)
