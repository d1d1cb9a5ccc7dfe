"""Commands that only read."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..options import Agent, Full, Home, Json, Person, Project, Runtime, Since, Until
from .bundling import trace_file
from .reporting import save

_FROM_BUNDLE = (
    "Drawn from a bundle. What happened after its seal is not here, and text that it withholds"
    " shows as not captured. Entries are numbered as in the ledger that made it."
)
_UNKNOWN_SIGNER = "Its signer was not verified."


def tasks(
    since: Since = None,
    until: Until = None,
    runtime: Runtime = None,
    agent: Agent = None,
    project: Project = None,
    person: Person = None,
    late: Annotated[bool, typer.Option("--late", help="Only tasks with a late result.")] = False,
    full: Full = False,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """List tasks, each child below its parent."""
    from ledger import Ledger
    from ledger.analysis.waiting import waiting_traces

    from .. import session
    from ..json_output import print_json
    from ..terminal import complain, counted
    from ..views.tasks import show_tasks

    with Ledger.open(home) as ledger:
        found = ledger.tasks(
            since=since, until=until, runtime=runtime, agent=agent, project=project, person=person, late=late
        )
    if as_json:
        print_json(found)
    else:
        show_tasks(found, full=full, filtered=any((since, until, runtime, agent, project, person, late)))
    with session.log(home) as log, log.snapshot() as snapshot:
        if waiting := sum(trace.spans for trace in waiting_traces(snapshot)):
            complain(
                "Not listed", f"{counted(waiting, 'span')} without an ancestor yet. See `ledger status`."
            )


def trace(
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
    """Trace a task's answers to the instructions they were produced under."""
    from ledger import Ledger
    from ledger.recording.whereabouts import ledger_home

    from ..json_output import print_trace_json
    from ..terminal import complain, short_id
    from ..views.trace import show_trace

    if html and as_json:
        raise typer.BadParameter("the options ask for html and json; choose one")
    if html and bundle and html.exists() and bundle.exists() and html.samefile(bundle):
        raise typer.BadParameter("--html would replace the bundle")
    if bundle:
        traced = trace_file(bundle, key, task)
    elif key is not None:
        raise typer.BadParameter("--key goes with --bundle")
    else:
        with Ledger.open(home) as ledger:
            traced = ledger.trace(task)
    if html:
        from ledger.exports.task_view.view import as_file

        caveats = [_FROM_BUNDLE, *[_UNKNOWN_SIGNER] * (key is None)] if bundle else []
        save(as_file(traced, full=full, caveats=caveats), html, ledger_home=ledger_home(home))
        typer.echo("Wrote the task view.", err=True)
    elif as_json:
        print_trace_json(traced)
    else:
        show_trace(traced, full=full, can_judge=not bundle)
    for _, member in traced.walk():
        for warning in member.warnings:
            complain("Warning", f"task {short_id(member.task)}: {warning}")


def _position(text: str) -> int:
    return int(text.removeprefix("#"))


def show(
    position: Annotated[
        int, typer.Argument(metavar="POSITION", parser=_position, help="The number after # in a trace.")
    ],
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Show one entry of the log in full."""
    from ledger import Ledger

    from ..json_output import print_json
    from ..views.entry import show_entry

    with Ledger.open(home) as ledger:
        entry = ledger.entry(position)
    (print_json if as_json else show_entry)(entry)


def evidence(
    digest: Annotated[str, typer.Argument(metavar="DIGEST", help="The sha256:… that a result cites.")],
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Print long output from the evidence store. Into a pipe or a file it goes byte for byte."""
    from base64 import b64encode

    from ledger import Ledger

    from ..json_output import print_json
    from ..terminal import visible

    with Ledger.open(home) as ledger:
        content = ledger.evidence(digest)
    if as_json:
        print_json({"digest": digest, "size": len(content), "base64": b64encode(content).decode()})
    elif sys.stdout.isatty():
        sys.stdout.write(visible(content.decode(errors="backslashreplace")).removesuffix("\n") + "\n")
    else:
        sys.stdout.buffer.write(content)


def schema(as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    """Print the JSON Schema of the events that `append` reads."""
    from ledger.events.lines import json_schema

    from ..json_output import print_json

    print_json(json_schema())
