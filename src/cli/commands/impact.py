"""The `ledger impact` command."""

from typing import Annotated

import typer

from ledger.chain.names import as_position
from ledger.config.policy import Policy
from ledger.incidents.impact import impact

from .. import session
from ..json_output import print_json
from ..options import Full, Home, Instruction, Json, PolicyFile
from ..times import end_of
from ..views.impact import show_impact

DETAILS = """
It lists the tasks, answers, files, commits and commands, under that instruction and after it.
"""
EXAMPLES = """
ledger impact 38
ledger impact 38 --until 56
"""


def run(
    position: Instruction,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN|POSITION", help="Stop at a time, or at the instruction that replaced this one."
        ),
    ] = None,
    policy: PolicyFile = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    end = None if until is None else number if (number := as_position(until)) is not None else end_of(until)
    with session.log_and_engine(home) as (log, engine):
        found = impact(log, engine, Policy.load(log.home, policy), position, end)
    if as_json:
        print_json(found)
    else:
        show_impact(found, full=full)
