"""Commands that hand the record to other tools."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from ledger.errors import StorageError

from .. import session
from ..options import Agent, Home, Person, PolicyFile, Project, Runtime, Since, TaskScope, Until

if TYPE_CHECKING:
    from ledger.exports.otlp.sending import Sender
    from ledger.exports.otlp.spans import Exported
    from ledger.exports.selection import Selection

export = typer.Typer(
    name="export",
    no_args_is_help=True,
    help="Send spans to a tracing back end, or write PROV, JSON Lines or Parquet.",
)

Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")]
Content = Annotated[
    bool, typer.Option("--content", help="Include instructions, arguments, answers, paths and names.")
]

_LONGEST_PAUSE_SECONDS = 60


@export.command()
def otlp(
    task: TaskScope = None,
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="By default as OTEL_EXPORTER_OTLP_ENDPOINT says.")
    ] = None,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="http/protobuf, the default, or grpc.")
    ] = None,
    content: Content = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep sending what is recorded.")] = False,
    interval: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.05, max=86400, help="Between looks, with --follow.")
    ] = 5.0,
    again: Annotated[bool, typer.Option("--again", help="Forget what this destination was sent.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write OTLP/JSON, and send nothing.")
    ] = None,
    since: Since = None,
    until: Until = None,
    runtime: Runtime = None,
    agent: Agent = None,
    project: Project = None,
    person: Person = None,
    home: Home = None,
) -> None:
    """Send tasks and tool calls as OpenTelemetry spans. Running it again sends only what is new."""
    from ledger.exports.otlp.destination import Destination
    from ledger.exports.otlp.file import write_otlp
    from ledger.exports.otlp.sending import Sender

    if output and (endpoint or protocol or follow or again):
        raise typer.BadParameter(
            "-o sends nothing, so --endpoint, --protocol, --follow and --again do not apply"
        )
    scope = {"runtime": runtime, "agent": agent, "project": project, "person": person}
    with _selected(home, task=task, since=since, until=until, **scope) as selection:
        if output:
            with _writing(output, selection) as stream:
                exported = write_otlp(selection, stream, content=content)
            _tell_spans(f"Wrote {_counted(exported.spans, 'span')}.", exported)
            return
        with closing(Destination(endpoint, protocol)) as destination:
            sender = Sender(selection.log, selection.scope, destination, content=content)
            if again:
                sender.forget()
            if follow:
                _follow(sender, str(destination), interval)
            elif (exported := sender.send()).spans:
                _tell_spans(f"Sent {_counted(exported.spans, 'span')} to {destination}.", exported)
            else:
                _tell(f"Nothing new for {destination}. --again sends what it was sent before.")


@export.command()
def prov(
    task: TaskScope = None,
    output: Output = None,
    content: Content = False,
    since: Since = None,
    until: Until = None,
    runtime: Runtime = None,
    agent: Agent = None,
    project: Project = None,
    person: Person = None,
    home: Home = None,
) -> None:
    """Write who acted for whom, and what each result derives from, as W3C PROV-JSON."""
    from ledger.exports.prov import write_prov

    scope = {"runtime": runtime, "agent": agent, "project": project, "person": person}
    with (
        _selected(home, task=task, since=since, until=until, **scope) as selection,
        _writing(output, selection) as stream,
    ):
        counts = write_prov(selection, stream, content=content)
    _tell(f"Wrote {_counted(counts.total(), 'statement')} about {_counted(counts['agent'], 'task')}.")


@export.command()
def jsonl(
    task: TaskScope = None,
    output: Output = None,
    content: Annotated[bool, typer.Option(help="Without it, only the structure is written.")] = True,
    since: Since = None,
    until: Until = None,
    runtime: Runtime = None,
    agent: Agent = None,
    project: Project = None,
    person: Person = None,
    home: Home = None,
) -> None:
    """Write events that `ledger append` reads back."""
    from ledger.exports.jsonl import write_jsonl

    scope = {"runtime": runtime, "agent": agent, "project": project, "person": person}
    with (
        _selected(home, task=task, since=since, until=until, **scope) as selection,
        _writing(output, selection) as stream,
    ):
        written = write_jsonl(selection, stream, content=content)
    _tell(f"Wrote {_counted(written.events, 'event')}.")
    if written.erased:
        _tell(f"The content of {written.erased:,} was erased or never stored.")
    if written.left_out:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(written.left_out.items()))
        _tell(f"Left out what only the ledger itself may record: {kinds}.")


@export.command()
def parquet(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="Replaces this ledger's earlier export there."),
    ],
    task: TaskScope = None,
    content: Content = False,
    since: Since = None,
    until: Until = None,
    runtime: Runtime = None,
    agent: Agent = None,
    project: Project = None,
    person: Person = None,
    policy: PolicyFile = None,
    memory: Annotated[
        int, typer.Option(metavar="GB", min=1, max=65536, help="Beyond this, temporary files are used.")
    ] = 2,
    home: Home = None,
) -> None:
    """Write the views as Parquet, partitioned by day, for Spark and the like."""
    from ledger.analysis.policy import Policy
    from ledger.analysis.warehouse import Scope
    from ledger.exports.parquet import write_parquet

    scope = Scope(
        task=task, since=since, until=until, runtime=runtime, agent=agent, project=project, person=person
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the draft is removed.
    with session.log(home) as log:
        rules = Policy.load(log.home, policy)
        written = write_parquet(log, scope, rules, output, content=content, gigabytes=memory)
    rows = ", ".join(f"{view} {count:,}" for view, count in written.rows.items())
    _tell(f"Wrote ledger {written.ledger}, {'with' if content else 'without'} content. Rows: {rows}.")


def _follow(sender: "Sender", destination: str, interval: float) -> None:
    """A destination that fails at first is set up wrongly. One that fails later may come back."""
    from ledger.exports.otlp.destination import NotSent
    from ledger.exports.otlp.sending import PATIENCE

    from ..terminal import complain

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _tell(f"Sending to {destination} until interrupted.")
    reached, failure, pause, waiting = False, None, interval, 0
    with suppress(KeyboardInterrupt):
        while True:
            try:
                exported = sender.send(patience=PATIENCE)
            except NotSent as error:
                if not reached:
                    raise
                failure, pause = error, max(interval, min(2 * pause, _LONGEST_PAUSE_SECONDS))
                complain("Warning", f"{error} (trying again)")
            else:
                reached, failure, pause, waiting = True, None, interval, exported.waiting
                if exported.spans:
                    _tell_spans(f"Sent {_counted(exported.spans, 'span')}.", exported)
            time.sleep(pause)
    if failure:
        raise failure
    if waiting:
        _tell(f"Held back {_counted(waiting, 'span')} that may yet end. The next export goes on from there.")


@contextmanager
def _selected(home: Path | None, **scope: Any) -> Iterator["Selection"]:
    from ledger.analysis.warehouse import Scope
    from ledger.exports.selection import Selection

    with session.log(home) as log:
        yield Selection(log, Scope(**scope))


@contextmanager
def _writing(path: Path | None, selection: "Selection") -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, and for its owner only."""
    from ledger.store.files import replacing

    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = Path(os.path.realpath(path))
    if target.is_relative_to(selection.log.home.resolve()) and target.suffix not in (".json", ".jsonl"):
        raise StorageError(f"cannot write {path}: it could replace one of the ledger's own files")
    try:
        with path.open("wb") if path.exists() and not path.is_file() else replacing(target) as stream:
            yield stream
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None


def _tell_spans(headline: str, exported: "Exported") -> None:
    _tell(headline)
    if exported.unfinished:
        _tell(f"Marked as unfinished, with no end on record: {exported.unfinished:,}.")
    if exported.oversized:
        _tell(f"Too large for a span, so left out: the content of {_counted(exported.oversized, 'event')}.")


def _tell(message: str) -> None:
    typer.echo(message, err=True)


def _counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
