"""The `ledger import` command."""

from typing import Annotated

import typer

from ledger.api.ledger import Ledger
from ledger.errors import LedgerError

from ..exits import if_interrupted
from ..json_output import print_json
from ..options import DryRun, Home, Json, Paths, Since
from ..terminal import complain
from ..views.imports import diagnostics, progress_bar, show_summary

DETAILS = """
Without a path, it looks where Claude Code, Codex, Gemini CLI, opencode and Mistral Vibe keep their logs.
It also reads files of OpenTelemetry spans and A2A captures. Running it again adds only what is new.
"""
EXAMPLES = """
ledger import
ledger import ~/copied-logs
ledger import --since 7d --dry-run
"""


def run(
    paths: Paths = None,
    since: Since = None,
    dry_run: DryRun = False,
    settle: Annotated[
        bool,
        typer.Option("--settle", help="Treat the logs as complete. Use it for a copy that will not grow."),
    ] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with (
        if_interrupted("what was imported is kept. Run it again for the rest."),
        Ledger.open(home) as ledger,
        progress_bar() as progress,
    ):
        summary = ledger.import_logs(
            *paths or (), since=since, dry_run=dry_run, settle=settle, progress=progress
        )
    for diagnostic in diagnostics(summary):
        complain(*diagnostic)
    if as_json:
        print_json(summary)
    else:
        show_summary(summary, in_usual_places=not paths)
    if summary.problems and not (summary.added or summary.known or summary.changed or summary.retracted):
        raise LedgerError("nothing could be read")
