"""The `ledger trace` command."""

from pathlib import Path
from typing import Annotated

import typer

from ledger.chain.model import Trace
from ledger.config.environment import ledger_home
from ledger.render.text import short_id

from .. import session
from ..json_output import print_trace_json
from ..options import Full, Home, Json
from ..saving import save_document
from ..terminal import complain
from ..views.trace import show_trace

_FROM_BUNDLE = (
    "Drawn from a bundle. What happened after its seal is not here, and text that it withholds"
    " shows as not captured. Entries are numbered as in the ledger that made it."
)
_UNKNOWN_SIGNER = "Its signer was not verified."


def run(
    task: Annotated[
        str,
        typer.Argument(metavar="TASK", help="Its id, the runtime's id for it, or the beginning of either."),
    ],
    bundle: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Verify this bundle and trace in it, with no ledger.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="VKEY", help="The verifier key that must have signed the bundle.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the task view into this one HTML file.")
    ] = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    if html and as_json:
        raise typer.BadParameter("the options ask for html and json; choose one")
    if html and bundle and html.exists() and bundle.exists() and html.samefile(bundle):
        raise typer.BadParameter("--html would replace the bundle")
    if bundle:
        traced = _trace_in_bundle(bundle, key, task)
    elif key is not None:
        raise typer.BadParameter("--key goes with --bundle")
    else:
        with session.reader(home) as ledger:
            traced = ledger.trace(task)
    if html:
        from ledger.render.task_view.view import as_file

        caveats = [_FROM_BUNDLE, *[_UNKNOWN_SIGNER] * (key is None)] if bundle else []
        save_document(as_file(traced, full=full, caveats=caveats), html, ledger_home=ledger_home(home))
        typer.echo("Wrote the task view.", err=True)
    elif as_json:
        print_trace_json(traced)
    else:
        show_trace(traced, full=full, can_judge=not bundle)
    for _, member in traced.walk():
        for warning in member.warnings:
            complain("Warning", f"task {short_id(member.task)}: {warning}")


def _trace_in_bundle(path: Path, key: str | None, task: str) -> Trace:
    from ledger.integrity.bundles.tracing import trace_bundle

    from ..views.bundle import introduce_trace

    opened = session.bundle(path, key)
    traced = trace_bundle(opened, task)
    introduce_trace(opened)
    return traced
