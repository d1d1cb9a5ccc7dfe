"""The `ledger export` commands."""

import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from ledger.chain.scope import Scope
from ledger.config.policy import Policy
from ledger.exports.jsonl import write_jsonl
from ledger.exports.otlp.answers import NotSent
from ledger.exports.otlp.destination import Destination
from ledger.exports.otlp.file import write_otlp
from ledger.exports.otlp.sending import END_TIMEOUT, Sender
from ledger.exports.parquet import write_parquet
from ledger.exports.prov import write_prov
from ledger.render.text import counted
from ledger.retry import retrying

from .. import session
from ..exits import FOUND_SOMETHING, treat_sigterm_as_interrupt
from ..filters import Filters, explain_no_match, with_filters
from ..help import Command, Group
from ..options import Home, Json, PolicyFile, TaskScope
from ..saving import export_stream
from ..terminal import complain
from ..views.exports import SendingView, show_event_counts, show_note, show_written_spans

group = typer.Typer(cls=Group)

Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")]

Content = Annotated[
    bool, typer.Option("--content", help="Include instructions, arguments, answers, paths and names.")
]
_MAX_PAUSE_SECONDS = 60


@group.command(cls=Command, epilog="ledger export otlp --endpoint http://localhost:4318 --follow")
@with_filters
def otlp(
    task: TaskScope = None,
    endpoint: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where to send the spans. Default: OTEL_EXPORTER_OTLP_ENDPOINT."),
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="http/protobuf or grpc. Default: OTEL_EXPORTER_OTLP_PROTOCOL, or http/protobuf.",
        ),
    ] = None,
    content: Content = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep sending what is recorded.")] = False,
    interval: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0.05, max=86400, help="The time between rounds of --follow."),
    ] = 5.0,
    again: Annotated[
        bool, typer.Option("--again", help="Send everything again, also what this destination already has.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write OTLP/JSON, and send nothing.")
    ] = None,
    *,
    filters: Filters,
    as_json: Json = False,
    home: Home = None,
) -> None:
    """Send tasks and tool calls as OpenTelemetry spans. Running it again sends only what is new.

    Exits with 1 if the destination rejected spans, and with 2 if it could not be sent to.
    """
    if output and (endpoint or protocol or follow or again):
        raise typer.BadParameter(
            "-o sends nothing, so --endpoint, --protocol, --follow and --again do not apply"
        )
    with session.selection(home, task=task, **filters) as selection:
        if output:
            with export_stream(output, ledger_home=selection.log.home) as stream:
                exported = write_otlp(selection, stream, content=content)
            show_written_spans(exported, as_json=as_json)
            if not exported.spans:
                explain_no_match(home, filters, task)
            return
        with closing(Destination(endpoint, protocol)) as destination:
            view = SendingView(str(destination), as_json=as_json, following=follow)
            sender = Sender(selection.log, selection.scope, destination, content=content, report=view.report)
            if again:
                sender.forget()
            if follow:
                _follow(sender, view, interval)
            else:
                _send_once(sender, view)
                if not (sender.last_round.spans or view.rejected):
                    explain_no_match(home, filters, task)
    if view.rejected:
        raise typer.Exit(FOUND_SOMETHING)


@group.command(cls=Command, epilog="ledger export prov afaae8b7 -o task.json")
@with_filters
def prov(
    task: TaskScope = None,
    output: Output = None,
    content: Content = False,
    *,
    filters: Filters,
    home: Home = None,
) -> None:
    """Write who acted for whom, and what each result derives from, as W3C PROV-JSON."""
    with (
        session.selection(home, task=task, **filters) as selection,
        export_stream(output, ledger_home=selection.log.home) as stream,
    ):
        counts = write_prov(selection, stream, content=content)
    show_note(f"Wrote {counted(counts.total(), 'statement')} about {counted(counts['agent'], 'task')}.")
    if not counts["agent"]:
        explain_no_match(home, filters, task)


@group.command(cls=Command, epilog="ledger export jsonl | ledger append --home other-ledger")
@with_filters
def jsonl(
    task: TaskScope = None,
    output: Output = None,
    content: Annotated[
        bool,
        typer.Option(
            help="With --no-content, instructions, arguments, answers, paths and names are left out."
        ),
    ] = True,
    *,
    filters: Filters,
    home: Home = None,
) -> None:
    """Write events that `ledger append` reads back."""
    with (
        session.selection(home, task=task, **filters) as selection,
        export_stream(output, ledger_home=selection.log.home) as stream,
    ):
        written = write_jsonl(selection, stream, content=content)
    show_event_counts(written)
    if not written.events:
        explain_no_match(home, filters, task)


@group.command(cls=Command, epilog="ledger export parquet -o exports/laptop")
@with_filters
def parquet(
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help="The folder to write. An earlier export of this ledger there is replaced.",
        ),
    ],
    task: TaskScope = None,
    content: Content = False,
    *,
    filters: Filters,
    policy: PolicyFile = None,
    memory: Annotated[
        int,
        typer.Option(
            metavar="GB", min=1, max=65536, help="DuckDB's memory limit. Beyond it, temporary files are used."
        ),
    ] = 2,
    home: Home = None,
) -> None:
    """Write the views as Parquet, partitioned by day, for Spark and the like."""
    scope = Scope(task=task, **filters)
    treat_sigterm_as_interrupt()  # So that the draft is removed.
    with session.log(home) as log:
        rules = Policy.load(log.home, policy)
        written = write_parquet(log, scope, rules, output, content=content, gigabytes=memory)
    rows = ", ".join(f"{view} {count:,}" for view, count in written.rows.items())
    show_note(f"Wrote ledger {written.ledger}, {'with' if content else 'without'} content. Rows: {rows}.")
    if not written.rows["tasks"]:
        explain_no_match(home, filters, task)


def _send_once(sender: Sender, view: SendingView) -> None:
    try:
        view.show_round(sender.send())
    except NotSent as error:
        view.show_round(sender.last_round, error)
        raise


def _follow(sender: Sender, view: SendingView, interval: float) -> None:
    """Send until interrupted. A failure of the first send is fatal; later ones are retried."""
    failure: NotSent | None = None
    waiting = 0

    def send(*, is_first: bool = False) -> None:
        nonlocal failure, waiting
        try:
            # Both are set before the round is shown, since whoever reads that may interrupt at once.
            waiting, failure = sender.send(timeout=END_TIMEOUT).waiting, None
        except NotSent as error:
            failure = error
            view.show_round(sender.last_round, error)
            if not is_first:
                complain("Warning", f"{error} (trying again)")
            raise
        view.show_round(sender.last_round)

    treat_sigterm_as_interrupt()
    show_note(f"Sending to {view.destination} until interrupted.")
    until_sent = retrying(NotSent, first_pause=interval, longest_pause=_MAX_PAUSE_SECONDS)
    with suppress(KeyboardInterrupt):
        send(is_first=True)
        while True:
            time.sleep(interval)
            until_sent(send)
    if failure:
        raise failure
    if waiting:
        held = counted(waiting, "span")
        show_note(f"Held back {held} that may yet end. The next export goes on from there.")
