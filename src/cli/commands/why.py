"""The `ledger why` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.config.policy import Policy
from ledger.git import Repository
from ledger.incidents.commits import why_commits
from ledger.incidents.location import Location
from ledger.incidents.why import why

from .. import session
from ..json_output import print_json
from ..options import Full, Home, Json, PolicyFile
from ..views.commit import show_commit
from ..views.why import show_why

DETAILS = """
It lists the calls that wrote it, each with the instructions that it was made under.
"""
EXAMPLES = """
ledger why invoices.py
ledger why src/parser.py:12-20
ledger why --commit HEAD
"""


def run(
    place: Annotated[
        str | None,
        typer.Argument(metavar="[PATH[:LINE]]", help="A file, some of its lines (a.py:3-7) or a folder."),
    ] = None,
    commit: Annotated[
        str | None,
        typer.Option(
            "--commit", metavar="REV", help="Explain this commit of the current repository instead of a path."
        ),
    ] = None,
    policy: PolicyFile = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if (place is None) == (commit is None):
        raise typer.BadParameter("name a file or a folder, or else give --commit")
    with session.log_and_engine(home) as (log, engine):
        rules = Policy.load(log.home, policy)
        if commit is None:
            found = why(log, engine, rules, Location.parse(place or ""))
            return print_json(found) if as_json else show_why(found, full=full)
        repository = Repository.around(Path())
        (behind,) = why_commits(log, engine, rules, repository, [repository.commit(commit)])
        return print_json(behind) if as_json else show_commit(behind, full=full)
