"""Commands that add to the log, and the schema of what they take."""

from typing import Annotated

import typer

from ..options import By, Home, Json


def append(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(metavar="[FILE]", help="One event a line. By default, standard input."),
    ] = "-",  # type: ignore[assignment]
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Append events from JSON Lines: all of them, or none."""
    from ledger import InvalidEvent, Ledger
    from ledger.render.text import counted

    from ..json_output import print_json

    with Ledger.open(home) as ledger:
        try:
            outcomes = ledger.append(file)
        except InvalidEvent as error:
            raise InvalidEvent(f"{error}\nNothing was appended.") from None
    added = sum(outcome.new for outcome in outcomes)
    known = len(outcomes) - added
    if as_json:
        print_json({"added": added, "known": known, "positions": [outcome.position for outcome in outcomes]})
    else:
        typer.echo(f"Appended {counted(added, 'event')}" + f"; {known:,} already known" * bool(known) + ".")


def schema(as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    """Print the JSON Schema of the events that `append` reads."""
    from ledger.events.parsing import json_schema

    from ..json_output import print_json

    print_json(json_schema())


def _verdict(text: str) -> str:
    verdict = text.lower().replace("-", "_").replace(" ", "_")
    if verdict not in ("applicable", "needs_revision", "superseded"):
        raise typer.BadParameter("use applicable, needs-revision or superseded")
    return verdict


def reconcile(
    result: Annotated[
        str, typer.Argument(metavar="RESULT", help="Its position or id, or its task if that answered once.")
    ],
    verdict: Annotated[
        str,
        typer.Argument(metavar="VERDICT", parser=_verdict, help="applicable, needs-revision or superseded."),
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why.")],
    by: By = None,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Give a verdict on a result, against the instructions now in force."""
    from ledger import Ledger

    from ..json_output import print_json
    from ..views.answers import show_reconciled

    with Ledger.open(home) as ledger:
        answer = ledger.reconcile(result, verdict, reason=reason, person=by)  # type: ignore[arg-type]
    (print_json if as_json else show_reconciled)(answer)
