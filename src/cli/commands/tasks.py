"""The `ledger tasks` command."""

from typing import Annotated

import typer

from ledger.chain.scope import Scope
from ledger.chain.waiting_spans import waiting_traces
from ledger.readmodel.families import list_families
from ledger.readmodel.listing import count_maybe_late, list_tasks
from ledger.render.text import counted

from .. import session
from ..filters import Filters, explain_no_match, with_filters
from ..json_output import print_json
from ..options import Full, Home, Json
from ..terminal import complain
from ..views.tasks import show_tasks

DETAILS = """
A task is one agent's work: a session, or a subagent in it. The first column is the id for `ledger trace`.
"""
EXAMPLES = """
ledger tasks --late
ledger tasks --since yesterday --project .
"""


@with_filters
def run(
    *,
    filters: Filters,
    late: Annotated[bool, typer.Option("--late", help="Only tasks with a late result.")] = False,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with session.log_and_engine(home) as (log, engine):
        scope = Scope(**filters)
        with log.snapshot() as snapshot:
            waiting = sum(trace.spans for trace in waiting_traces(snapshot))
            is_filtered = (late or any(filters.values())) and snapshot.frontier().size > 0
        if as_json:
            tasks = list_tasks(log, engine, scope, late=late)
            print_json(tasks)
        else:
            families = list_families(log, engine, scope, late=late)
            show_tasks(families, full=full, filtered=is_filtered)
        unknown = count_maybe_late(log, engine, scope) if late else 0
    if not (tasks if as_json else families):
        explain_no_match(home, filters)
    if unknown:
        complain("Unknown", f"{counted(unknown, 'result')} may be late. `ledger tasks` marks their tasks.")
    if waiting:
        complain("Not listed", f"{counted(waiting, 'span')} without an ancestor yet. See `ledger status`.")
