"""The `ledger acknowledge` command."""

from functools import partial
from typing import Annotated

import typer

from ledger.audit import acknowledgements
from ledger.chain.scope import Scope
from ledger.config.environment import login
from ledger.readmodel.decisions import Outcome, decisions_in
from ledger.readmodel.model import read

from .. import session
from ..filters import FindingFilters, explain_no_match, with_filters
from ..json_output import print_json
from ..options import By, DryRun, Home, Json, PolicyFile, required
from ..views.acknowledgements import show_decided, show_history

DETAILS = """
An acknowledged finding no longer fails an audit. It stays on record, with your name and reason.
"""
EXAMPLES = """
ledger acknowledge e6bf861d997f --reason "Rewritten in CHF."
ledger acknowledge --rule call-denied --reason "Reviewed." --dry-run
ledger acknowledge --history
"""


@with_filters
def run(
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why they need no action, or why they are reopened.")
    ] = None,
    findings: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FINDING]...", help="The findings' ids, from `ledger audit`."),
    ] = None,
    rule: Annotated[
        list[str] | None,
        typer.Option("--rule", metavar="RULE", help="All findings of this rule. Repeatable."),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="TASK", help="All findings of this task and those below it."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="All findings that match the filters.")] = False,
    correct: Annotated[
        bool, typer.Option("--correct", help="Give acknowledged findings a new reason and name.")
    ] = False,
    reopen: Annotated[bool, typer.Option("--reopen", help="Open acknowledged findings again.")] = False,
    history: Annotated[
        bool, typer.Option("--history", help="List acknowledgements, corrections and reopenings.")
    ] = False,
    *,
    filters: FindingFilters,
    by: By = None,
    policy: PolicyFile = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if correct + reopen + history > 1:
        raise typer.BadParameter("give only one of --correct, --reopen and --history")
    if history and reason is not None:
        raise typer.BadParameter("--history records nothing, so it takes no --reason")
    if not (findings or rule or task or everything or history):
        raise typer.BadParameter("name findings, or give --rule, --task or --all")
    reason, names, rules = "" if history else required(reason), findings or (), rule or ()
    with session.reader(home) as ledger:
        audit = ledger.audit(task, policy=policy, **filters)
    if history:
        with session.log_and_engine(home) as (log, engine):
            decisions = read(log, engine, partial(decisions_in, scope=Scope(task=task, **filters)))
        (print_json if as_json else show_history)(acknowledgements.matching(audit, decisions, names, rules))
        return
    choose = acknowledgements.choose_acknowledged if correct or reopen else acknowledgements.choose
    chosen = choose(audit, names, rules)
    if not dry_run:
        with session.log(home) as log:
            acknowledgements.acknowledge(log, chosen, reason=reason, person=by or login(), reopen=reopen)
    outcome: Outcome = "reopened" if reopen else "corrected" if correct else "acknowledged"
    if as_json:
        print_json({"dry_run": dry_run, outcome: [each.finding for each in chosen]})
    else:
        show_decided(chosen, outcome, dry_run=dry_run)
    if not chosen:
        explain_no_match(home, filters, task, below_agent=True)
