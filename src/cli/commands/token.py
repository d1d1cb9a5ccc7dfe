"""The `ledger token` commands."""

from enum import StrEnum
from typing import Annotated

import typer

from ledger.chain.scope import project_filter
from ledger.config.environment import ledger_home

from .. import session
from ..help import Command, Group
from ..json_output import print_json
from ..options import Home, Json
from ..views.tokens import show_tokens

group = typer.Typer(cls=Group)


Name = Annotated[str, typer.Argument(metavar="NAME", help="The token's name, from `ledger token list`.")]


class Right(StrEnum):
    """The rights that `ledger token create` can give."""

    WRITE = "write"
    READ = "read"
    REVIEW = "review"


@group.command(cls=Command, epilog="ledger token create laptop-7 write")
def create(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="A device, service or role. It cannot be erased, so name no person."
        ),
    ],
    right: Annotated[
        Right,
        typer.Argument(
            metavar="RIGHT",
            case_sensitive=False,
            help="write, read or review. A review token reads, and gives verdicts in the browser.",
        ),
    ],
    projects: Annotated[
        list[str] | None,
        typer.Option(
            "--project",
            metavar="TEXT",
            help="Limit the token to this project: its path, or a folder name in that path. Repeatable.",
        ),
    ] = None,
    home: Home = None,
) -> None:
    """Create a token and print it. It is shown only this once.

    Once a ledger has had a token, every request to its server needs one.
    """
    with session.tokens(home) as tokens:
        typer.echo(tokens.create(name, right.value, list(map(_project, projects or ()))))


@group.command(cls=Command, epilog="ledger token rotate laptop-7")
def rotate(name: Name, home: Home = None) -> None:
    """Give a token a new secret, and refuse the old one. The token keeps its tasks."""
    with session.tokens(home) as tokens:
        typer.echo(tokens.rotate(name))


@group.command("list", cls=Command, epilog="ledger token list")
def list_(as_json: Json = False, home: Home = None) -> None:
    """List the tokens, without their secrets."""
    with session.tokens(home) as tokens:
        found = tokens.all()
    if as_json:
        print_json(found)
    else:
        show_tokens(found, ledger_home(home))


@group.command(cls=Command, epilog="ledger token revoke laptop-7")
def revoke(name: Name, home: Home = None) -> None:
    """Refuse a token from now on, on all servers."""
    with session.tokens(home) as tokens:
        tokens.revoke(name)
    typer.echo(f"Revoked {name}.")


def _project(typed: str) -> str:
    if not typed.strip(" /\\") or not typed.isprintable():
        raise typer.BadParameter("give a project's path or name. Without --project, a token is for all.")
    return project_filter(typed.strip())
