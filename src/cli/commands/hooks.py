"""The `ledger hooks` commands."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.config.environment import ledger_home
from ledger.ingest.hooks.installing import plan

from ..help import Command, Group
from ..options import DryRun, Home
from ..views.hooks import show_applied, show_destination, show_planned

Runtimes = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[RUNTIME]...", help="claude-code, codex, gemini-cli, opencode or vibe. Default: all."
    ),
]

group = typer.Typer(cls=Group)


@group.command(cls=Command, epilog="ledger hooks install claude-code --dry-run")
def install(runtimes: Runtimes = None, dry_run: DryRun = False, home: Home = None) -> None:
    """Add the ledger's hooks to the runtimes' settings. Each file is backed up first."""
    _edit_settings(runtimes, home, install=True, dry_run=dry_run)


@group.command(cls=Command, epilog="ledger hooks uninstall")
def uninstall(runtimes: Runtimes = None, dry_run: DryRun = False, home: Home = None) -> None:
    """Remove the ledger's hooks. Other settings stay."""
    _edit_settings(runtimes, home, install=False, dry_run=dry_run)


def _edit_settings(runtimes: list[str] | None, home: Path | None, *, install: bool, dry_run: bool) -> None:
    folder = ledger_home(home)
    for edit in plan(folder, runtimes or (), install=install):
        if dry_run:
            show_planned(edit)
        else:
            show_applied(edit, edit.apply(), install=install)
    if install:
        show_destination(folder)
