"""The `ledger audit` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.audit.model import Audit
from ledger.chain.summary import TaskSummary
from ledger.errors import NotFound

from .. import session
from ..exits import FOUND_SOMETHING
from ..filters import AuditFilters, with_filters
from ..json_output import print_json
from ..options import Full, Home, Json, PolicyFile, TaskScope
from ..views.audit import show_audit, warn_of_empty_scope, warn_of_unknown_kinds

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
    policy: PolicyFile = None,
    fail_on: Annotated[
        str,
        typer.Option(
            metavar="SEVERITY",
            parser=_threshold,
            help="Exit with 1 from info, low, medium or high on, or never.",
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
    with session.reader(home) as ledger:
        found = ledger.audit(task, policy=policy, **filters)
        if found.is_empty():
            _require_ledger(home)
            warn_of_empty_scope(_known_values(ledger.tasks(), filters), fails=fail_on_empty)
        projects = {each.task: each.project for each in ledger.tasks()} if sarif else {}
    if sarif:
        _print_sarif(found, projects, home)
    elif as_json:
        print_json(found)
    else:
        show_audit(found, full=full)
    warn_of_unknown_kinds(found)
    if fail_on_empty and found.is_empty():
        raise typer.Exit(FOUND_SOMETHING)
    if fail_on != "never" and found.fails_at(fail_on):  # type: ignore[arg-type]
        raise typer.Exit(FOUND_SOMETHING)


def _print_sarif(found: Audit, projects: dict[str, str | None], home: Path | None) -> None:
    from ledger.audit.sarif import files_of, to_sarif

    with session.log(home) as log:
        print_json(to_sarif(found, files_of(found, log, projects)))


def _require_ledger(home: Path | None) -> None:
    with session.log(home) as log:
        if not log.exists:
            raise NotFound(
                f"nothing to audit: there is no ledger in {log.name}."
                " Check --home, LEDGER_HOME or LEDGER_URL."
            )


def _known_values(tasks: list[TaskSummary], filters: AuditFilters) -> dict[str, list[str]]:
    """The values that the log has for each filter that was given."""
    columns = {
        "runtime": ["runtime"],
        "agent": ["agent", "role"],
        "project": ["project"],
        "person": ["person"],
    }
    return {
        name: sorted({getattr(task, column) for task in tasks for column in columns[name]} - {None})
        for name in columns
        if filters.get(name) is not None
    }
