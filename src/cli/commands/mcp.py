"""The `ledger mcp` command."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from .. import session
from ..options import Home


def run(
    project: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The project that the tools look at. By default, this repository or folder."
        ),
    ] = None,
    home: Home = None,
) -> None:
    from ledger.mcp.server import serve  # Here, so that `--help` works without the extra.

    # The SDK would wait for one more line of input. An append is atomic, so nothing needs tidying.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with session.log_and_engine(home) as (log, engine):
        serve(log, engine, project)
