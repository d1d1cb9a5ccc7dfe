"""Commands that list tasks, or show one piece of the log."""

import sys
from typing import Annotated

import typer

from .. import session
from ..exits import FOUND_SOMETHING
from ..filters import Filters, with_filters
from ..options import Full, Home, Json


@with_filters
def tasks(
    *,
    filters: Filters,
    late: Annotated[bool, typer.Option("--late", help="Only tasks with a late result.")] = False,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """List tasks, each child below its parent."""
    from ledger.chain.listing import list_tasks
    from ledger.chain.waiting_spans import waiting_traces
    from ledger.chain.warehouse import Scope
    from ledger.render.text import counted

    from ..json_output import print_json
    from ..terminal import complain
    from ..views.tasks import show_tasks

    with session.log(home) as log:
        found = list_tasks(log, Scope(**filters), late=late)
        with log.snapshot() as snapshot:
            waiting = sum(trace.spans for trace in waiting_traces(snapshot))
    if as_json:
        print_json(found)
    else:
        show_tasks(found, full=full, filtered=late or any(filters.values()))
    if waiting:
        complain("Not listed", f"{counted(waiting, 'span')} without an ancestor yet. See `ledger status`.")


def _position(text: str) -> int:
    return int(text.removeprefix("#"))


def show(
    position: Annotated[
        int, typer.Argument(metavar="POSITION", parser=_position, help="The number after # in a trace.")
    ],
    original: Annotated[
        bool, typer.Option("--original", help="Print the source's own record behind the entry instead.")
    ] = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Show one entry of the log in full."""
    from ledger.chain.entry import entry_in_full

    from ..json_output import print_json
    from ..views.entry import show_entry

    if original:
        _show_original(position, as_json=as_json, home=home)
        return
    with session.log(home) as log:
        entry = entry_in_full(log, position)
    (print_json if as_json else show_entry)(entry)


def _show_original(position: int, *, as_json: bool, home: Home) -> None:
    from ledger.ingest.originals.showing import original_of

    from ..json_output import print_json
    from ..views.original import show_original

    with session.log(home) as log:
        found = original_of(log, position)
    (print_json if as_json else show_original)(found)
    if found.text is None:
        raise typer.Exit(FOUND_SOMETHING)


def evidence(
    digest: Annotated[str, typer.Argument(metavar="DIGEST", help="The sha256:… that a result cites.")],
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Print long output from the evidence store. Into a pipe or a file it goes byte for byte."""
    from base64 import b64encode

    from ledger import Ledger
    from ledger.render.text import visible

    from ..json_output import print_json

    with Ledger.open(home) as ledger:
        content = ledger.evidence(digest)
    if as_json:
        print_json({"digest": digest, "size": len(content), "base64": b64encode(content).decode()})
    elif sys.stdout.isatty():
        sys.stdout.write(visible(content.decode(errors="backslashreplace")).removesuffix("\n") + "\n")
    else:
        sys.stdout.buffer.write(content)
