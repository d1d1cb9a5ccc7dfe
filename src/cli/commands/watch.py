"""The `ledger watch` command."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ledger.ingest.logs.watching import watch, with_checkpoints
from ledger.replication.sender import keep_pushing
from ledger.unattended.running import unattended

from .. import session
from ..exits import treat_sigterm_as_interrupt
from ..options import CheckpointEvery, CheckpointFolder, Home, Paths, PushOriginals, TokenFile
from ..views.imports import show_rounds
from ..views.pushes import show_pushes
from ..views.serving import show_logged_trouble

DETAILS = """
It runs until you stop it, and so records what a runtime later rewinds or deletes.
It also erases old content, posts new findings and gets outside proof, if the settings ask for that.
"""
EXAMPLES = """
ledger watch
ledger watch --push https://ledger.example.com
"""

_SHUTDOWN_TIMEOUT = 2


def run(
    paths: Paths = None,
    interval: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.05, max=86400, help="The time between imports.")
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
    if originals and push is None:
        raise typer.BadParameter("--originals goes with --push. To keep them here takes no flag.")
    show_logged_trouble()
    treat_sigterm_as_interrupt()
    pushes = (
        nullcontext() if push is None else _pushing(push, token_file, interval, home, originals=originals)
    )
    with suppress(KeyboardInterrupt), session.log(home) as log, pushes:
        rounds = watch(log, paths or (), interval)
        if checkpoints:
            rounds = with_checkpoints(rounds, log, checkpoints, checkpoint_every)
        first = next(rounds)  # Before the jobs start: an import does not fork beside threads.
        with unattended(log, checkpoints, checkpoint_every):
            show_rounds(chain([first], rounds))


@contextmanager
def _pushing(
    url: str, token_file: Path | None, interval: float, home: Path | None, *, originals: bool
) -> Iterator[None]:
    """Keep pushing while the block runs. It uses a thread, so that a hanging server delays no import."""
    server, opened, stopping = session.client(url, token_file), session.log(home), threading.Event()

    def push_until_stopped() -> None:
        with server as client, opened as log:
            show_pushes(keep_pushing(log, client, interval, stopping, originals=originals))

    thread = threading.Thread(target=push_until_stopped, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_SHUTDOWN_TIMEOUT)
