"""The `ledger append` command."""

from typing import Annotated

import typer

from ledger import InvalidEvent, Ledger
from ledger.render.text import counted

from ..json_output import print_json
from ..options import Home, Json

DETAILS = """
All of the events are stored, or none.
"""
EXAMPLES = """
ledger append events.jsonl
"""


def run(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(metavar="[FILE]", help="A file with one event on each line. Default: standard input."),
    ] = "-",  # type: ignore[assignment]
    as_json: Json = False,
    home: Home = None,
) -> None:
    with Ledger.open(home) as ledger:
        try:
            outcomes = ledger.append(file)
        except InvalidEvent as error:
            raise InvalidEvent(f"{error}\nNothing was appended.") from None
    added = sum(outcome.new for outcome in outcomes)
    known = len(outcomes) - added
    if as_json:
        print_json({"added": added, "known": known, "positions": [outcome.position for outcome in outcomes]})
    else:
        typer.echo(f"Appended {counted(added, 'event')}" + f"; {known:,} already known" * bool(known) + ".")
