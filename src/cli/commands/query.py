"""The `ledger query` command."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from ledger.analytics.costs import unpriced_in_scope
from ledger.analytics.named_queries import named_queries, named_query
from ledger.analytics.user_sql import select
from ledger.files import read_text
from ledger.text import decode

from .. import session
from ..filters import Filters, explain_no_match, with_filters
from ..json_output import print_json
from ..options import Full, Home, Json, PolicyFile, TaskOption
from ..views.cost import show_cost
from ..views.named_queries import show_named_queries
from ..views.rows import print_csv, print_json_rows
from ..views.table import show_table

DETAILS = """
Without an argument, it lists the named queries.
"""
EXAMPLES = """
ledger query cost --param by=model
ledger query "SELECT tool, count(*) FROM tool_calls GROUP BY ALL"
"""


@with_filters
def run(
    question: Annotated[
        str | None,
        typer.Argument(metavar="[NAME|SQL]", help="A named query, a SELECT, or - for standard input."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Read the SQL from this file.")
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="The value of $KEY in the query. Repeatable."),
    ] = None,
    task: TaskOption = None,
    *,
    filters: Filters,
    policy: PolicyFile = None,
    full: Full = False,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    home: Home = None,
) -> None:
    if as_json and as_csv:
        raise typer.BadParameter("give --json or --csv, not both")
    if question is None and file is None:
        (print_json if as_json else show_named_queries)(named_queries())
        return
    sql, defaults = _sql_and_defaults(question, file)
    parameters = defaults | dict(map(_key_and_value, param or ()))
    with session.warehouse(home, policy, task=task, **filters) as data:
        selection = select(data, sql, parameters, as_json=as_json)
        if as_json:
            print_json_rows(selection)
        elif as_csv:
            print_csv(selection)
        elif defaults and sql == named_query("cost").sql:
            show_cost(selection, parameters["by"], unpriced_in_scope(data), full=full)
        else:
            show_table(selection, full=full)
        is_empty = any(filters.values()) and not data.rows("SELECT 1 FROM scope WHERE active LIMIT 1")
    if is_empty:
        explain_no_match(home, filters, task)


def _sql_and_defaults(question: str | None, file: Path | None) -> tuple[str, dict[str, str]]:
    match question, file:
        case None, Path() as path:
            return read_text(path), {}
        case "-", None:
            return decode(sys.stdin.buffer.read(), "replace"), {}
        case str(name), None if re.fullmatch(r"\w[\w-]*", name.strip()):
            named = named_query(name)
            return named.sql, named.defaults
        case str(sql), None:
            return sql, {}
    raise typer.BadParameter("give a query or --file, not both")


def _key_and_value(param: str) -> tuple[str, str]:
    key, equals, value = param.partition("=")
    if not equals:
        raise typer.BadParameter(f"--param takes KEY=VALUE, not {param!r}")
    return key.strip(), value
