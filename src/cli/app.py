"""The `ledger` command. Each subcommand imports what it needs when it runs, which keeps `--help` quick."""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from ledger.errors import LedgerError

from .commands import demo, following, reading, writing
from .options import Home

BAD_INPUT = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_PANELS: dict[str, dict[str, Callable[..., None]]] = {
    "Find out what happened": {
        "import": following.import_logs,
        "tasks": reading.tasks,
        "trace": reading.trace,
        "demo": demo.demo,
    },
    "Look closer and judge": {
        "show": reading.show,
        "evidence": reading.evidence,
        "reconcile": writing.reconcile,
    },
    "Keep it up to date": {"watch": following.watch, "status": following.status},
    "Record from any language": {"append": writing.append, "schema": reading.schema},
}

for panel, commands in _PANELS.items():
    for name, command in commands.items():
        app.command(name, rich_help_panel=panel)(command)
app.add_typer(following.hooks, name="hooks", rich_help_panel="Keep it up to date")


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
    try:
        app()
    except LedgerError as error:
        from .terminal import complain

        complain("Error", str(error))
        sys.exit(BAD_INPUT)
