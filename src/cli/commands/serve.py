"""The `ledger serve` command."""

from contextlib import suppress
from typing import Annotated

import typer

from ledger.server.running import Options, serve

from .. import session
from ..exits import treat_sigterm_as_interrupt
from ..options import CheckpointEvery, CheckpointFolder, Home
from ..views.serving import show_logged_trouble, show_started

DETAILS = """
It runs until you stop it. It listens only on this machine, unless you create a token and give --host.
"""
EXAMPLES = """
ledger serve
ledger serve --host 0.0.0.0 --allow-host ledger.example.com
"""


def run(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The HTTP port. 0 takes a free one.")
    ] = 4318,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs tokens.")
    ] = "127.0.0.1",
    grpc_port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65535, help="The port for OTLP over gRPC. Default: 4317, if it is free."
        ),
    ] = None,
    no_grpc: Annotated[bool, typer.Option("--no-grpc", help="Receive OTLP by HTTP only.")] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which clients or a proxy reach the server. Repeatable."),
    ] = None,
    max_body: Annotated[
        int, typer.Option(metavar="MIB", min=1, help="The largest request body, also after decompression.")
    ] = 64,
    checkpoints: CheckpointFolder = None,
    checkpoint_every: CheckpointEvery = 600,
    home: Home = None,
) -> None:
    options = Options(
        host=host,
        port=port,
        grpc=not no_grpc,
        grpc_port=grpc_port,
        allowed_hosts=allow_host or (),
        max_body=max_body << 20,
        checkpoints=checkpoints,
        checkpoint_every=checkpoint_every,
    )
    show_logged_trouble()
    treat_sigterm_as_interrupt()
    with suppress(KeyboardInterrupt):
        serve(*session.folder_and_url(home), options, show_started)
