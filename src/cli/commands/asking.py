"""Commands that put a question to the whole log."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from .. import session
from ..filters import Filters, with_filters
from ..options import Full, Home, Json, PolicyFile, TaskOption

_HITS_SHOWN = 30


def why(
    place: Annotated[str, typer.Argument(metavar="PATH[:LINE]", help="A file, or one line of it.")],
    policy: PolicyFile = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Show which tasks wrote a file or a line, and under which instructions."""
    from ledger.analytics.why import why

    from ..json_output import print_json
    from ..views.why import show_why

    with_line = re.fullmatch(r"(.+):(\d{1,18})", place)
    path, line = (Path(with_line[1]), int(with_line[2])) if with_line else (Path(place), None)
    if not path.name:
        raise typer.BadParameter("name a file")
    with session.warehouse(home, policy) as data:
        found = why(data, path, line)
    if as_json:
        print_json(found)
    else:
        show_why(found, full=full)


@with_filters
def search(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Taken literally, in any case.")],
    task: TaskOption = None,
    *,
    filters: Filters,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Find the task from a phrase in an instruction, a call or an answer."""
    from ledger.analytics.search import search

    from ..json_output import print_json
    from ..views.search import show_search

    with session.warehouse(home, task=task, **filters) as data:
        found = search(data, text, limit=None if full or as_json else _HITS_SHOWN)
    if as_json:
        print_json(found)
    else:
        show_search(found)


@with_filters
def query(
    question: Annotated[
        str | None,
        typer.Argument(metavar="[NAME|SQL]", help="A named query, a SELECT, or - for standard input."),
    ] = None,
    file: Annotated[Path | None, typer.Option("--file", metavar="FILE", help="Read the SQL from it.")] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="The value of $KEY in the query.")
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
    """Run a named query or your own SQL. Without either, list the named ones."""
    from ledger.analytics.named_queries import named_queries
    from ledger.analytics.user_sql import select

    from ..json_output import print_json
    from ..views.named_queries import show_named_queries
    from ..views.rows import print_csv, print_json_rows
    from ..views.table import show_table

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
        else:
            show_table(selection, full=full)


def _sql_and_defaults(question: str | None, file: Path | None) -> tuple[str, dict[str, str]]:
    from ledger.analytics.named_queries import named_query
    from ledger.config.files import read_text
    from ledger.text import decode

    match question, file:
        case None, Path() as path:
            return read_text(path), {}
        case "-", None:
            return decode(sys.stdin.buffer.read(), "replace"), {}
        case str(name), None if re.fullmatch(r"\w[\w-]*", name):
            named = named_query(name)
            return named.sql, named.defaults
        case str(sql), None:
            return sql, {}
    raise typer.BadParameter("give a query or --file, not both")


def _key_and_value(param: str) -> tuple[str, str]:
    key, equals, value = param.partition("=")
    if not equals:
        raise typer.BadParameter(f"--param takes KEY=VALUE, not {param!r}")
    return key, value
