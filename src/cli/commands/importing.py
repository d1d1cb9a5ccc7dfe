"""Commands that bring runtimes' logs into the ledger, and say how well that works."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from .. import session
from ..exits import if_interrupted, treat_sigterm_as_interrupt
from ..options import CheckpointEvery, CheckpointFolder, DryRun, Home, Json, PushOriginals, Since, TokenFile

Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...", help="Folders to search. By default, where each runtime keeps its logs."
    ),
]

_SHUTDOWN_TIMEOUT = 2


def import_(
    paths: Paths = None,
    since: Since = None,
    dry_run: DryRun = False,
    settle: Annotated[
        bool, typer.Option("--settle", help="Wait no longer for missing spans, or for the rest of a log.")
    ] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Import coding agents' logs, OTLP files and A2A captures. Running it again adds only what is new."""
    from ledger import Ledger, LedgerError

    from ..json_output import print_json
    from ..terminal import complain
    from ..views.imports import diagnostics, progress_bar, show_summary

    with (
        if_interrupted("what was imported is kept. Run it again for the rest."),
        Ledger.open(home) as ledger,
        progress_bar() as progress,
    ):
        summary = ledger.import_logs(
            *paths or (), since=since, dry_run=dry_run, settle=settle, progress=progress
        )
    for diagnostic in diagnostics(summary):
        complain(*diagnostic)
    if as_json:
        print_json(summary)
    else:
        show_summary(summary, in_usual_places=not paths)
    if summary.problems and not (summary.added or summary.known or summary.changed or summary.retracted):
        raise LedgerError("nothing could be read")


def reread(
    task: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="Only this task's session. By default, all.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Correct the record from the kept originals, after an upgrade. The logs themselves may be gone."""
    from ledger.ingest.corrections.rereading import reread

    from ..json_output import print_json
    from ..views.imports import progress_bar, show_reread

    with (
        if_interrupted("what was corrected is kept. Run it again for the rest."),
        session.log(home) as log,
        progress_bar() as progress,
    ):
        summary = reread(log, task, dry_run=dry_run, progress=progress)
    (print_json if as_json else show_reread)(summary)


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
    token_file: TokenFile = None,
    originals: PushOriginals = False,
    home: Home = None,
) -> None:
    """Keep importing, so that the ledger has what a runtime later rewinds or deletes."""
    from ledger.ingest.logs.watching import watch, with_checkpoints

    from ..views.imports import show_rounds

    if originals and push is None:
        raise typer.BadParameter("--originals goes with --push. To keep them here takes no flag.")
    treat_sigterm_as_interrupt()
    pushes = (
        nullcontext() if push is None else _pushing(push, token_file, interval, home, originals=originals)
    )
    with suppress(KeyboardInterrupt), session.log(home) as log, pushes:
        rounds = watch(log, paths or (), interval)
        show_rounds(with_checkpoints(rounds, log, checkpoints, checkpoint_every) if checkpoints else rounds)


@contextmanager
def _pushing(
    url: str, token_file: Path | None, interval: float, home: Path | None, *, originals: bool
) -> Iterator[None]:
    """In a thread, so that a server that hangs holds up no import."""
    from ledger.replication.sender import keep_pushing

    from ..views.pushes import show_pushes

    server, opened, stopping = session.client(url, token_file), session.log(home), threading.Event()

    def keep_up() -> None:
        with server as client, opened as log:
            show_pushes(keep_pushing(log, client, interval, stopping, originals=originals))

    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_SHUTDOWN_TIMEOUT)


def status(as_json: Json = False, home: Home = None) -> None:
    """Show what the ledger covers, what waits to be imported, and whether hooks and watch work."""
    from ledger.status import status

    from ..json_output import print_json
    from ..views.status import show_status

    with session.log(home) as log:
        (print_json if as_json else show_status)(status(log))
