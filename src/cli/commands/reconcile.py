"""The `ledger reconcile` command."""

from typing import Annotated

import typer

from ledger import Ledger

from ..json_output import print_json
from ..options import By, Home, Json
from ..views.answers import show_reconciled

DETAILS = """
The verdict says whether the answer still holds under the instructions that are now in force.
"""
EXAMPLES = """
ledger reconcile 26 superseded --reason "The prices must be in CHF."
"""


def _verdict(text: str) -> str:
    verdict = text.strip().lower().replace("-", "_").replace(" ", "_")
    if verdict not in ("applicable", "needs_revision", "superseded"):
        raise typer.BadParameter("use applicable, needs-revision or superseded")
    return verdict


def run(
    result: Annotated[
        str,
        typer.Argument(
            metavar="RESULT",
            help="The answer's position or id. If its task answered only once, the task's id will do.",
        ),
    ],
    verdict: Annotated[
        str,
        typer.Argument(metavar="VERDICT", parser=_verdict, help="applicable, needs-revision or superseded."),
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Your reason, which is recorded in the log.")],
    by: By = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    with Ledger.open(home) as ledger:
        answer = ledger.reconcile(result, verdict, reason=reason, person=by)  # type: ignore[arg-type]
    (print_json if as_json else show_reconciled)(answer)
