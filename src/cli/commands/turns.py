"""The `ledger turns` command."""

import re
from typing import Annotated

import typer

from ledger.readmodel import traces
from ledger.render.text import short_id

from .. import session
from ..json_output import print_json
from ..options import Full, Home, Json, Task
from ..terminal import complain
from ..views.turns import show_turns

DETAILS = """
Each turn is one instruction, with the calls, subagents and answers that followed it.
"""
EXAMPLES = """
ledger turns afaae8b7
ledger turns afaae8b7 2 --full
"""

_RANGE = re.compile(r"([0-9]{1,18})(?:\s*(-|\u2013|\.\.)\s*([0-9]{1,18})?)?")


def _bounds(text: str | None) -> tuple[int | None, int | None]:
    if text is None:
        return None, None
    if not (found := _RANGE.fullmatch(text.strip())):
        raise typer.BadParameter(f"{text!r:.40} is no range of turns. Write 7, 7-12, or 7- for all from 7 on")
    first, dash, last = found.groups()
    return int(first), int(last) if last else None if dash else int(first)


def run(
    task: Task,
    numbers: Annotated[
        str | None,
        typer.Argument(metavar="[FROM[-TO]]", help="Only these turns, with every call: 7, 7-12 or 7-."),
    ] = None,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    first, last = _bounds(numbers)
    with session.log_and_engine(home) as (log, engine):
        found = traces.session(log, engine, task, first, last)
    if as_json:
        print_json(found.turns)
    else:
        show_turns(found, full=full, in_range=numbers is not None)
    if first and found.has_unknown_turn:
        complain("Not shown", f"work under an unknown revision. See `ledger turns {short_id(found.task)} 0`.")
    for warning in found.warnings:
        complain("Warning", f"task {short_id(found.task)}: {warning}")
