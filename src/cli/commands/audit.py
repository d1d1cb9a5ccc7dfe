"""The `ledger audit` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.audit.model import Audit
from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.errors import NotFound
from ledger.readmodel.audits import audit
from ledger.readmodel.listing import list_tasks
from ledger.store import Log

from .. import session
from ..exits import FOUND_SOMETHING
from ..filters import AuditFilters, explain_no_match, with_filters
from ..json_output import print_json
from ..options import Full, Home, Json, PolicyFile, TaskScope
from ..terminal import complain
from ..views.audit import show_audit, warn_of_unknown_kinds, warn_that_nothing_was_audited
from ..views.words import unplaced

DETAILS = """
Exits with 1 if an open finding is at least as severe as --fail-on.
"""
EXAMPLES = """
ledger audit --since 30d
ledger audit --commits origin/main..HEAD --fail-on medium
"""

_THRESHOLDS = ("info", "low", "medium", "high", "never")


def _threshold(text: str) -> str:
    if text.lower() not in _THRESHOLDS:
        raise typer.BadParameter(f"use one of {', '.join(_THRESHOLDS)}")
    return text.lower()


@with_filters
def run(
    task: TaskScope = None,
    *,
    filters: AuditFilters,
    commits: Annotated[
        str | None,
        typer.Option(
            metavar="A..B", help="Only the sessions that led to these commits of the current repository."
        ),
    ] = None,
    policy: PolicyFile = None,
    fail_on: Annotated[
        str,
        typer.Option(
            metavar="SEVERITY",
            parser=_threshold,
            help="The lowest severity that fails the audit: info, low, medium, high or never.",
        ),
    ] = "high",
    fail_on_empty: Annotated[
        bool, typer.Option("--fail-on-empty", help="Exit with 1 if no task is in scope.")
    ] = False,
    sarif: Annotated[bool, typer.Option("--sarif", help="Print SARIF 2.1.0, for code scanning.")] = False,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if sarif and as_json:
        raise typer.BadParameter("give --sarif or --json, not both")
    scope = Scope(task=task, **filters)
    with session.log_and_engine(home) as (log, engine):
        found = _audit(log, engine, scope, Policy.load(log.home, policy), commits)
        if found.is_empty() and not log.exists:
            raise NotFound(
                f"nothing to audit: there is no ledger in {log.name}."
                " Check --home, LEDGER_HOME or LEDGER_URL."
            )
        if sarif:
            _print_sarif(found, log, engine)
        elif as_json:
            print_json(found)
        else:
            show_audit(found, getattr(found, "commits", ()), full=full)
    if found.is_empty():
        warn_that_nothing_was_audited(fails=fail_on_empty)
        explain_no_match(home, filters, task, below_agent=True)
    warn_of_unknown_kinds(found)
    if fail_on_empty and found.is_empty():
        raise typer.Exit(FOUND_SOMETHING)
    if fail_on != "never" and found.fails_at(fail_on):  # type: ignore[arg-type]
        raise typer.Exit(FOUND_SOMETHING)


def _audit(log: Log, engine: Engine, scope: Scope, policy: Policy, commits: str | None) -> Audit:
    if commits is None:
        return audit(log, engine, scope, policy)

    from ledger.git import Repository
    from ledger.incidents.gate import audit_commits

    found = audit_commits(log, engine, scope, policy, Repository.around(Path()), commits)
    if not found.commits:
        complain("Warning", f"{commits} has no commits.")
    if found.unplaced_writes and any(each.unexplained_files for each in found.commits):
        complain(
            "Warning", f"a session behind these commits may be missed. {unplaced(found.unplaced_writes)}"
        )
    return found


def _print_sarif(found: Audit, log: Log, engine: Engine) -> None:
    from ledger.audit.sarif import files_of, to_sarif

    projects = {each.task: each.project for each in list_tasks(log, engine, Scope())}
    print_json(to_sarif(found, files_of(found, log, projects)))
