"""The `ledger search` command."""

from typing import Annotated

import typer

from ledger.analytics.search import search
from ledger.chain.scope import Scope

from .. import session
from ..filters import Filters, explain_no_match, with_filters
from ..json_output import print_json
from ..options import Full, Home, Json, TaskOption
from ..views.search import show_search

_HITS_SHOWN = 30


@with_filters
def run(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Taken literally, in any case.")],
    task: TaskOption = None,
    *,
    filters: Filters,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with session.log_and_engine(home) as (log, engine):
        found = search(
            log, engine, Scope(task=task, **filters), text, limit=None if full or as_json else _HITS_SHOWN
        )
    if as_json:
        print_json(found)
    else:
        show_search(found)
    if not found.total:
        explain_no_match(home, filters, task)
