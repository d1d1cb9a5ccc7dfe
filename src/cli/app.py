"""The `ledger` command. Each subcommand imports what it needs when it runs, which keeps `--help` quick."""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from ledger.errors import LedgerError, TamperError

from .commands import (
    agents,
    asking,
    auditing,
    backups,
    bundling,
    demo,
    erasing,
    exporting,
    hooks,
    importing,
    pushing,
    reading,
    reporting,
    serving,
    signing,
    tokens,
    tracing,
    verifying,
    writing,
)
from .exits import BAD_INPUT, FOUND_SOMETHING
from .options import Home
from .overview import Overview
from .startup import prepare_to_run

app = typer.Typer(cls=Overview, add_completion=False, pretty_exceptions_enable=False)


def _group(title: str, *commands: Callable[..., None] | typer.Typer) -> None:
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, rich_help_panel=title)
        else:
            app.command(command.__name__.removesuffix("_"), rich_help_panel=title)(command)


_group("Find out what happened", importing.import_, reading.tasks, tracing.trace, demo.demo)
_group("Look closer and judge", reading.show, reading.evidence, writing.reconcile)
_group("Audit", auditing.audit, auditing.acknowledge, reporting.report, agents.agents)
_group("Ask", asking.why, asking.search, asking.query)
_group("Keep it up to date", importing.watch, importing.reread, importing.status, hooks.hooks)
_group("Serve", serving.serve, tokens.token, pushing.push)
_group("Hand on", exporting.export)
_group("Prove", signing.checkpoint, signing.key, verifying.verify, bundling.bundle)
_group("Keep and erase", erasing.erase, erasing.hold, backups.backup, backups.restore)
_group("Record from any language", writing.append, writing.schema)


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
    prepare_to_run(app, sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (LedgerError, OSError) as error:  # The second, when the output cannot be written.
        from .terminal import complain

        complain("Error", str(error))
        sys.exit(FOUND_SOMETHING if isinstance(error, TamperError) else BAD_INPUT)
