"""The `ledger withdraw` command."""

from typing import Annotated

import typer

from ledger.config.environment import login
from ledger.config.policy import Policy
from ledger.incidents.impact import impact
from ledger.incidents.withdrawing import withdraw

from .. import session
from ..json_output import print_json
from ..options import By, Home, Instruction, Json
from ..views.impact import show_withdrawn

DETAILS = """
The work that was done under it becomes findings in `ledger audit`. The agents are not told.
"""
EXAMPLES = """
ledger withdraw 38 --reason "Invoices must be kept for ten years."
"""


def run(
    position: Instruction,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What was wrong with the instruction.")],
    by: By = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with session.log_and_engine(home) as (log, engine):
        policy = Policy.load(log.home)
        withdrawal, is_new = withdraw(log, position, reason=reason, person=by or login())
        found = impact(log, engine, policy, position)
    if as_json:
        print_json({"position": withdrawal, "recorded": is_new, "impact": found})
    else:
        show_withdrawn(found, withdrawal, is_new=is_new)
