"""The `ledger why` command."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ledger.analytics.why import why
from ledger.config.policy import Policy

from .. import session
from ..json_output import print_json
from ..options import Full, Home, Json, PolicyFile
from ..views.why import show_why


def run(
    place: Annotated[str, typer.Argument(metavar="PATH[:LINE]", help="A file, or one line of it.")],
    policy: PolicyFile = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with_line = re.fullmatch(r"(.+):(\d{1,18})", place)
    path, line = (Path(with_line[1]), int(with_line[2])) if with_line else (Path(place), None)
    if not path.name:
        raise typer.BadParameter("name a file")
    with session.log_and_engine(home) as (log, engine):
        found = why(log, engine, Policy.load(log.home, policy), path, line)
    if as_json:
        print_json(found)
    else:
        show_why(found, full=full)
