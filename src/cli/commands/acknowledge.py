"""The `ledger acknowledge` command."""

from typing import Annotated

import typer

from ledger.audit import acknowledgements
from ledger.config.environment import login

from .. import session
from ..filters import FindingFilters, explain_no_match, with_filters
from ..json_output import print_json
from ..options import By, DryRun, Home, Json, PolicyFile
from ..views.audit import show_acknowledged


@with_filters
def run(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why they need no action.")],
    findings: Annotated[
        list[str] | None, typer.Argument(metavar="[FINDING]...", help="Ids from `ledger audit`.")
    ] = None,
    rule: Annotated[
        list[str] | None, typer.Option("--rule", metavar="RULE", help="All findings of this rule.")
    ] = None,
    task: Annotated[
        str | None, typer.Option("--task", metavar="TASK", help="All of this task and those below it.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="All open findings that the filters leave.")
    ] = False,
    *,
    filters: FindingFilters,
    by: By = None,
    policy: PolicyFile = None,
    dry_run: DryRun = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if not (findings or rule or task or everything):
        raise typer.BadParameter("name findings, or give --rule, --task or --all")
    with session.reader(home) as ledger:
        chosen = acknowledgements.choose(
            ledger.audit(task, policy=policy, **filters), findings or (), rule or ()
        )
    if not dry_run:
        with session.log(home) as log:
            acknowledgements.acknowledge(log, chosen, reason=reason, person=by or login())
    if as_json:
        print_json({"dry_run": dry_run, "acknowledged": [each.finding for each in chosen]})
    else:
        show_acknowledged(chosen, dry_run=dry_run)
    if not chosen:
        explain_no_match(home, filters, task, below_agent=True)
