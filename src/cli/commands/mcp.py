"""The `ledger mcp` command."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from .. import session
from ..options import Home

DETAILS = """
It speaks MCP on standard input and output, so a runtime starts it. It needs the extra `mcp`.
"""
EXAMPLES = """
claude mcp add --scope user ledger -- ledger mcp
"""


def run(
    project: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The project that the tools look at. Default: the current repository or folder.",
        ),
    ] = None,
    home: Home = None,
) -> None:
    from ledger.mcp.server import serve  # Here, so that `--help` works without the extra.

    # The SDK would wait for one more line of input. An append is atomic, so nothing needs tidying.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with session.log_and_engine(home) as (log, engine):
        serve(log, engine, project)
