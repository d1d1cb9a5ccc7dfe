"""Sends this ledger to a team's server."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import session
from ..options import Home, Json

if TYPE_CHECKING:
    from ledger.recording.client import Client

TokenFile = Annotated[
    Path | None,
    typer.Option("--token-file", metavar="FILE", help="Holds this device's token. By default, LEDGER_TOKEN."),
]

_REFUSED, _INTERRUPTED = 1, 130
_FAREWELL_SECONDS = 2


def push(
    url: Annotated[str, typer.Argument(metavar="URL", help="Where the team's `ledger serve` is.")],
    token_file: TokenFile = None,
    again: Annotated[
        bool, typer.Option("--again", help="Send everything again, also what was refused.")
    ] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Send what is new in this ledger to a team's server. It resumes where it stopped."""
    from ledger.recording.pushes.sending import push
    from ledger.store import Unreachable

    from ..json_output import print_json
    from ..terminal import complain
    from ..views.pushes import show_pushed, show_troubles

    try:
        with closing(_client(url, token_file)) as client, session.log(home) as log:
            pushed = push(log, client, again=again)
    except Unreachable as error:
        raise Unreachable(f"{str(error).rstrip('.')}. Nothing is lost; the next push resumes.") from None
    except KeyboardInterrupt:
        complain("Interrupted", "nothing is lost; the next push resumes.")
        raise typer.Exit(_INTERRUPTED) from None
    show_troubles(pushed)
    (print_json if as_json else show_pushed)(pushed)
    if pushed.refused or pushed.conflicting:
        raise typer.Exit(_REFUSED)


@contextmanager
def in_background(url: str, token_file: Path | None, interval: float, home: Path | None) -> Iterator[None]:
    """In a thread, so that a server that hangs holds up no import."""
    from ledger.recording.pushes.sending import keep_pushing

    from ..views.pushes import show_pushes

    client, opened, stopping = _client(url, token_file), session.log(home), threading.Event()

    def keep_up() -> None:
        with closing(client), opened as log:
            show_pushes(keep_pushing(log, client, interval, stopping))

    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_FAREWELL_SECONDS)


def _client(url: str, token_file: Path | None) -> "Client":
    """No option takes the token itself, since other users can see a command's arguments."""
    from ledger.configuration.files import read_text
    from ledger.recording.client import Client

    return Client(url, read_text(token_file) if token_file else os.environ.get("LEDGER_TOKEN"))
