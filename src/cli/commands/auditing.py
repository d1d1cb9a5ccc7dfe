"""Commands that hold the log to a policy."""

from typing import Annotated

import typer

from .. import session
from ..exits import FOUND_SOMETHING
from ..filters import AuditFilters, FindingFilters, with_filters
from ..options import (
    By,
    DryRun,
    Full,
    Home,
    Json,
    PolicyFile,
    TaskScope,
)

_THRESHOLDS = ("info", "low", "medium", "high", "never")


def _threshold(text: str) -> str:
    if text.lower() not in _THRESHOLDS:
        raise typer.BadParameter(f"use one of {', '.join(_THRESHOLDS)}")
    return text.lower()


@with_filters
def audit(
    task: TaskScope = None,
    *,
    filters: AuditFilters,
    policy: PolicyFile = None,
    fail_on: Annotated[
        str,
        typer.Option(
            metavar="SEVERITY",
            parser=_threshold,
            help="Exit with 1 from info, low, medium or high on, or never.",
        ),
    ] = "high",
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Find what went wrong: late answers, broken boundaries, gaps in the record."""
    from ledger.audit.findings import audit, known_values
    from ledger.errors import NotFound

    from ..json_output import print_json
    from ..views.audit import show_audit, warn_of_empty_scope, warn_of_unknown_kinds

    with session.warehouse(home, policy, task=task, **filters) as data:
        if not data.log.exists:
            raise NotFound(
                f"nothing to audit: there is no ledger in {data.log.name}."
                " Check --home, LEDGER_HOME or LEDGER_URL."
            )
        found = audit(data)
        if found.is_empty():
            warn_of_empty_scope(known_values(data))
    if as_json:
        print_json(found)
    else:
        show_audit(found, full=full)
    warn_of_unknown_kinds(found)
    if fail_on != "never" and found.fails_at(fail_on):  # type: ignore[arg-type]
        raise typer.Exit(FOUND_SOMETHING)


@with_filters
def acknowledge(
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
    """Close findings with a reason, one or many. They stay in the log and in reports."""
    from ledger.audit import acknowledgements
    from ledger.audit.findings import audit
    from ledger.config.environment import login

    from ..json_output import print_json
    from ..views.audit import show_acknowledged

    if not (findings or rule or task or everything):
        raise typer.BadParameter("name findings, or give --rule, --task or --all")
    with session.warehouse(home, policy, task=task, **filters) as data:
        chosen = acknowledgements.choose(audit(data), findings or (), rule or ())
        if not dry_run:
            acknowledgements.acknowledge(data.log, chosen, reason=reason, person=by or login())
    if as_json:
        print_json({"dry_run": dry_run, "acknowledged": [each.finding for each in chosen]})
    else:
        show_acknowledged(chosen, dry_run=dry_run)
