"""The `ledger push` command."""

from typing import Annotated

import typer

from ledger.replication.sender import push
from ledger.store import Unreachable

from .. import session
from ..exits import FOUND_SOMETHING, if_interrupted
from ..json_output import print_json
from ..options import Home, Json, PushOriginals, TokenFile
from ..views.pushes import show_problems, show_pushed

DETAILS = """
It resumes where it stopped.
Exits with 1 if the server refused entries, or has different entries with the same ids.
"""
EXAMPLES = """
ledger push https://ledger.example.com --token-file laptop.token
"""


def run(
    url: Annotated[str, typer.Argument(metavar="URL", help="The address of the team's `ledger serve`.")],
    token_file: TokenFile = None,
    again: Annotated[
        bool, typer.Option("--again", help="Send everything again, also what was refused.")
    ] = False,
    originals: PushOriginals = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    try:
        with (
            if_interrupted("nothing is lost; the next push resumes."),
            session.client(url, token_file) as client,
            session.log(home) as log,
        ):
            pushed = push(log, client, again=again, originals=originals)
    except Unreachable as error:
        raise Unreachable(f"{str(error).rstrip('.')}. Nothing is lost; the next push resumes.") from None
    show_problems(pushed)
    (print_json if as_json else show_pushed)(pushed)
    if pushed.refused or pushed.conflicting:
        raise typer.Exit(FOUND_SOMETHING)
