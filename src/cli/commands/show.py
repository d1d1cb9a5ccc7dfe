"""The `ledger show` command."""

from typing import Annotated

import typer

from .. import options, session
from ..exits import FOUND_SOMETHING
from ..json_output import print_json
from ..options import Home, Json
from ..views.entry import show_entry

EXAMPLES = """
ledger show 26
ledger show 26 --original
"""


def run(
    position: Annotated[
        int,
        typer.Argument(
            metavar="POSITION",
            parser=options.position,
            help="The number after # in the output of other commands.",
        ),
    ],
    original: Annotated[
        bool, typer.Option("--original", help="Print the log line or span that the entry was read from.")
    ] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if original:
        _show_original(position, as_json=as_json, home=home)
        return
    with session.reader(home) as ledger:
        entry = ledger.entry(position)
    (print_json if as_json else show_entry)(entry)


def _show_original(position: int, *, as_json: bool, home: Home) -> None:
    from ledger.ingest.originals.showing import original_of

    from ..views.original import show_original

    with session.log(home) as log:
        found = original_of(log, position)
    (print_json if as_json else show_original)(found)
    if found.text is None:
        raise typer.Exit(FOUND_SOMETHING)
