"""The `ledger` command."""

import os
import sys
from typing import Annotated

import typer

from ledger.errors import LedgerError, TamperError

from .exits import BAD_INPUT, FOUND_SOMETHING
from .options import Home
from .overview import Overview
from .store_warnings import show_store_warnings

app = typer.Typer(
    cls=Overview,
    epilog="`ledger COMMAND --help` has each command's options, with examples.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"ledger {version('delegation-ledger')}")
        raise typer.Exit


@app.callback()
def ledger(
    home: Home = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Trace what an AI agent answered to the instructions, context and authority it had."""
    if home:
        os.environ["LEDGER_HOME"] = str(home)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    show_store_warnings()
    try:
        app()
    except (LedgerError, OSError) as error:  # OSError: the output cannot be written.
        from .terminal import complain

        complain("Error", str(error))
        sys.exit(FOUND_SOMETHING if isinstance(error, TamperError) else BAD_INPUT)
