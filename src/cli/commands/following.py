"""Commands that bring runtimes' logs into the ledger, and say how well that works."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from .. import session
from ..options import CheckpointEvery, CheckpointFolder, DryRun, Home, Json, Since
from . import pushing

Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...", help="Folders to search. By default, where each runtime keeps its logs."
    ),
]
Runtimes = Annotated[
    list[str] | None,
    typer.Argument(metavar="[RUNTIME]...", help="claude-code, codex or vibe. By default, all."),
]

INTERRUPTED = 130

hooks = typer.Typer(
    name="hooks", no_args_is_help=True, help="Import after each turn, and warn the parent of a late answer."
)


def import_(
    paths: Paths = None,
    since: Since = None,
    dry_run: DryRun = False,
    settle: Annotated[
        bool, typer.Option("--settle", help="Record spans whose ancestors are missing, as incomplete.")
    ] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Import coding agents' logs, OTLP files and A2A captures. Running it again adds only what is new."""
    from ledger import Ledger, LedgerError

    from ..json_output import print_json
    from ..terminal import complain
    from ..views.imports import progress_bar, show_summary, troubles

    try:
        with Ledger.open(home) as ledger, progress_bar() as progress:
            summary = ledger.import_logs(
                *paths or (), since=since, dry_run=dry_run, settle=settle, progress=progress
            )
    except KeyboardInterrupt:
        complain("Interrupted", "what was imported is kept. Run it again for the rest.")
        raise typer.Exit(INTERRUPTED) from None
    for trouble in troubles(summary):
        complain(*trouble)
    if as_json:
        print_json(summary)
    else:
        show_summary(summary, in_usual_places=not paths)
    if summary.problems and not (summary.added or summary.known or summary.changed):
        raise LedgerError("nothing could be read")


def watch(
    paths: Paths = None,
    interval: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.05, max=86400, help="Between looks.")
    ] = 1.0,
    checkpoints: CheckpointFolder = None,
    checkpoint_every: CheckpointEvery = 600,
    push: Annotated[
        str | None, typer.Option("--push", metavar="URL", help="Also keep pushing to a team's server.")
    ] = None,
    token_file: pushing.TokenFile = None,
    home: Home = None,
) -> None:
    """Keep importing, so that the ledger has what a runtime later rewinds or deletes."""
    from contextlib import nullcontext, suppress

    from ledger.recording.imports.watching import watch, with_checkpoints

    from ..views.imports import show_rounds

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    pushes = nullcontext() if push is None else pushing.in_background(push, token_file, interval, home)
    with suppress(KeyboardInterrupt), session.log(home) as log, pushes:
        rounds = watch(log, paths or (), interval)
        show_rounds(with_checkpoints(rounds, log, checkpoints, checkpoint_every) if checkpoints else rounds)


def status(as_json: Json = False, home: Home = None) -> None:
    """Show what the ledger covers, what waits to be imported, and whether hooks and watch work."""

    from ledger.recording.status import status

    from ..json_output import print_json
    from ..views.status import show_status

    with session.log(home) as log:
        (print_json if as_json else show_status)(status(log))


@hooks.command()
def install(runtimes: Runtimes = None, dry_run: DryRun = False, home: Home = None) -> None:
    """Add the ledger's hooks to the runtimes' settings, after a backup."""
    _edit_settings(runtimes, home, install=True, dry_run=dry_run)


@hooks.command()
def uninstall(runtimes: Runtimes = None, dry_run: DryRun = False, home: Home = None) -> None:
    """Take the ledger's hooks out again. Other settings stay."""
    _edit_settings(runtimes, home, install=False, dry_run=dry_run)


def _edit_settings(runtimes: list[str] | None, home: Path | None, *, install: bool, dry_run: bool) -> None:
    from ledger.recording.hooks.installing import plan
    from ledger.recording.whereabouts import ledger_home

    from ..views.hooks import show_applied, show_planned

    for edit in plan(ledger_home(home), runtimes or (), install=install):
        if dry_run:
            show_planned(edit)
        else:
            show_applied(edit, edit.apply(), install=install)
