"""The server, and the tokens that open it."""

import signal
from contextlib import closing, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..options import CheckpointEvery, CheckpointFolder, Home, Json

if TYPE_CHECKING:
    from ledger.store.tokens import Tokens

token = typer.Typer(name="token", no_args_is_help=True, help="Make, list and revoke the server's tokens.")

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="The service, device or role. Entries keep it for ever.")
]


class Right(StrEnum):
    WRITE = "write"
    READ = "read"
    REVIEW = "review"


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 4318,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs tokens.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which clients or a proxy reach the server. Repeatable."),
    ] = None,
    max_body: Annotated[
        int, typer.Option(metavar="MIB", min=1, help="The largest request, also once unpacked.")
    ] = 64,
    checkpoints: CheckpointFolder = None,
    checkpoint_every: CheckpointEvery = 600,
    home: Home = None,
) -> None:
    """Show the ledger in a browser, receive OpenTelemetry spans, and serve the JSON API."""
    from ledger.recording.whereabouts import ledger_home, ledger_url
    from ledger.server.running import Options, serve

    from ..views.serving import show_log, show_started

    options = Options(
        host=host,
        port=port,
        allowed_hosts=allow_host or (),
        max_body=max_body << 20,
        checkpoints=checkpoints,
        checkpoint_every=checkpoint_every,
    )
    show_log()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(ledger_home(home), ledger_url(), options, show_started)


@token.command()
def create(
    name: Name,
    right: Annotated[Right, typer.Argument(help="To review is to read, and to judge in the browser.")],
    home: Home = None,
) -> None:
    """Print a new token, this once. From the first one on, every request needs a token."""
    with _tokens(home) as tokens:
        typer.echo(tokens.create(name, right.value))


@token.command("list")
def list_(as_json: Json = False, home: Home = None) -> None:
    """List the tokens, without their secrets."""
    from ..json_output import print_json
    from ..views.serving import show_tokens

    with _tokens(home) as tokens:
        (print_json if as_json else show_tokens)(tokens.all())


@token.command()
def revoke(name: Name, home: Home = None) -> None:
    """Refuse a token from now on, on all servers."""
    with _tokens(home) as tokens:
        tokens.revoke(name)
    typer.echo(f"Revoked {name}.")


def _tokens(home: Path | None) -> "closing[Tokens]":
    from ledger.recording.whereabouts import ledger_home, ledger_url
    from ledger.store.tokens import Tokens

    return closing(Tokens(ledger_home(home), ledger_url()))
