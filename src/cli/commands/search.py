"""The `ledger search` command."""

from enum import StrEnum
from typing import Annotated

import typer

from ledger.analytics.search import search
from ledger.chain.scope import Scope

from .. import session
from ..filters import Filters, explain_no_match, with_filters
from ..json_output import print_json
from ..options import Full, Home, Json, TaskOption
from ..views.search import show_search

EXAMPLES = """
ledger search "race condition" --since 30d
ledger search "permission denied" --in output --project .
"""

_HITS_SHOWN = 30


class Place(StrEnum):
    """The choices of `--in`."""

    INSTRUCTIONS = "instructions"
    DEFINITION = "definition"
    CALL = "call"
    OUTPUT = "output"
    ANSWER = "answer"


@with_filters
def run(
    text: Annotated[
        str,
        typer.Argument(metavar="TEXT", help="The phrase. Case, quotation marks and line breaks are ignored."),
    ],
    within: Annotated[
        list[Place] | None,
        typer.Option(
            "--in",
            metavar="PLACE",
            case_sensitive=False,
            help=f"Look only in one of: {', '.join(Place)}. Repeatable.",
        ),
    ] = None,
    task: TaskOption = None,
    *,
    filters: Filters,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    scope, limit = Scope(task=task, **filters), None if full or as_json else _HITS_SHOWN
    with session.log_and_engine(home) as (log, engine):
        found = search(log, engine, scope, text, limit, within=within or ())
    if as_json:
        print_json(found)
    else:
        show_search(found, within or ())
    if not found.total:
        explain_no_match(home, filters, task)
