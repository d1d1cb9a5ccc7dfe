"""The `ledger token` commands."""

from enum import StrEnum
from typing import Annotated

import typer

from ledger.chain.scope import project_filter

from .. import session
from ..json_output import print_json
from ..options import Home, Json
from ..views.tokens import show_tokens

group = typer.Typer(no_args_is_help=True)


Name = Annotated[
    str, typer.Argument(metavar="NAME", help="The service, device or role. Entries keep it for ever.")
]


class Right(StrEnum):
    """The rights that `ledger token create` can give."""

    WRITE = "write"
    READ = "read"
    REVIEW = "review"


@group.command()
def create(
    name: Name,
    right: Annotated[
        Right, typer.Argument(case_sensitive=False, help="To review is to read, and to judge in the browser.")
    ],
    projects: Annotated[
        list[str] | None,
        typer.Option(
            "--project",
            metavar="TEXT",
            help="Only this project: its path, or whole names from that path. Repeatable.",
        ),
    ] = None,
    home: Home = None,
) -> None:
    """Print a new token, this once. From the first one on, every request needs a token."""
    with session.tokens(home) as tokens:
        typer.echo(tokens.create(name, right.value, list(map(_project, projects or ()))))


@group.command()
def rotate(name: Name, home: Home = None) -> None:
    """Print a new secret for a token, and refuse the old one. The token keeps its tasks."""
    with session.tokens(home) as tokens:
        typer.echo(tokens.rotate(name))


@group.command("list")
def list_(as_json: Json = False, home: Home = None) -> None:
    """List the tokens, without their secrets."""
    with session.tokens(home) as tokens:
        (print_json if as_json else show_tokens)(tokens.all())


@group.command()
def revoke(name: Name, home: Home = None) -> None:
    """Refuse a token from now on, on all servers."""
    with session.tokens(home) as tokens:
        tokens.revoke(name)
    typer.echo(f"Revoked {name}.")


def _project(typed: str) -> str:
    if not typed.strip(" /\\") or not typed.isprintable():
        raise typer.BadParameter("give a project's path or name. Without --project, a token is for all.")
    return project_filter(typed.strip())
