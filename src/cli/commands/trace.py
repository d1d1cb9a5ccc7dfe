"""The `ledger trace` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.chain.model import Trace
from ledger.chain.part_reader import Builder, T
from ledger.chain.trace import build_trace
from ledger.chain.turns import build_traced_session
from ledger.config.environment import ledger_home
from ledger.render.text import short_id

from .. import session
from ..json_output import print_trace_json
from ..options import Full, Home, Json, Task
from ..saving import save_document
from ..terminal import complain
from ..views.trace import show_trace

DETAILS = """
It begins with the late answers: those whose instructions had changed by the time they arrived.
Then come the task's context, authority, instructions, tool calls, answers and subagents.
"""
EXAMPLES = """
ledger trace 4ca72525
ledger trace afaae8b7 --html task.html
"""

_FROM_BUNDLE = (
    "Drawn from a bundle. What happened after its seal is not here, and text that it withholds"
    " shows as not captured. Entries are numbered as in the ledger that made it."
)
_NOT_AUDITED = "A bundle lacks much that the rules read. `ledger audit` on its ledger gives them."
_UNKNOWN_SIGNER = "Its signer was not verified."


def run(
    task: Task,
    bundle: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Verify this bundle, and read the task from it instead of the ledger."
        ),
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="VKEY", help="The verifier key that must have signed the bundle.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the task into a self-contained HTML file.")
    ] = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if html and as_json:
        raise typer.BadParameter("the options ask for html and json; choose one")
    if html and bundle and html.exists() and bundle.exists() and html.samefile(bundle):
        raise typer.BadParameter("--html would replace the bundle")
    if key is not None and not bundle:
        raise typer.BadParameter("--key goes with --bundle")
    if html:
        traced, document = _drawn(task, bundle, key, home, full=full)
        save_document(document, html, ledger_home=ledger_home(home))
        typer.echo("Wrote the task view.", err=True)
    elif as_json:
        print_trace_json(traced := _traced(task, bundle, key, home))
    else:
        show_trace(traced := _traced(task, bundle, key, home), full=full, can_judge=not bundle)
    for _, member in traced.walk():
        for warning in member.warnings:
            complain("Warning", f"task {short_id(member.task)}: {warning}")


def _traced(task: str, bundle: Path | None, key: str | None, home: Home) -> Trace:
    if bundle:
        return _in_bundle(bundle, key, task, build_trace)
    with session.reader(home) as ledger:
        return ledger.trace(task)


def _drawn(task: str, bundle: Path | None, key: str | None, home: Home, *, full: bool) -> tuple[Trace, str]:
    """The trace, and its view as HTML."""
    from ledger.readmodel.traces import traced_session
    from ledger.task_view.findings import Findings, findings_of
    from ledger.task_view.view import as_file

    if bundle:
        traced = _in_bundle(bundle, key, task, build_traced_session)
        caveats = [_FROM_BUNDLE, *[_UNKNOWN_SIGNER] * (key is None)]
        return traced.trace, as_file(traced, Findings(None, _NOT_AUDITED), full=full, caveats=caveats)
    with session.log_and_engine(home) as (log, engine):
        traced = traced_session(log, engine, task)
        return traced.trace, as_file(traced, findings_of(log, engine, traced.trace.task), full=full)


def _in_bundle(path: Path, key: str | None, task: str, build: Builder[T]) -> T:
    from ledger.integrity.bundles.tracing import build_from_bundle

    from ..views.bundle import introduce_trace

    opened = session.bundle(path, key)
    traced = build_from_bundle(opened, task, build)
    introduce_trace(opened)
    return traced
