"""Options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from .times import FORMS, end_of, start_of

_MAX_NAME_LENGTH = 256


def position(text: str) -> int:
    """The parser for an entry's position."""
    from ledger.chain.names import as_position

    if (number := as_position(text)) is None:
        raise typer.BadParameter(f"{text!r:.80} is not a position, which is the number after # in a trace")
    return number


def required(reason: str | None) -> str:
    if reason is None:
        raise typer.BadParameter("give --reason; the log has to say why")
    return reason


def _name(text: str) -> str:
    if len(text) > _MAX_NAME_LENGTH or not text.isprintable():
        raise typer.BadParameter(f"a name has up to {_MAX_NAME_LENGTH} printable characters")
    return text


Home = Annotated[
    Path | None,
    typer.Option(
        "--home",
        metavar="DIR",
        help="The ledger's folder. Default: LEDGER_HOME, or a folder in your data directory.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Full = Annotated[bool, typer.Option("--full", help="Show long texts and lists whole.")]
Since = Annotated[datetime | None, typer.Option(parser=start_of, metavar="WHEN", help=f"From {FORMS}.")]
Until = Annotated[
    datetime | None,
    typer.Option(
        parser=end_of, metavar="WHEN", help="Up to a date, time or age. A day or month counts in full."
    ),
]
Instruction = Annotated[
    int,
    typer.Argument(
        metavar="POSITION",
        parser=position,
        help="The instruction's number after # in `ledger turns` or `ledger why`.",
    ),
]
Task = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="A task's id from `ledger tasks`, or the runtime's id for it. Its beginning is enough.",
    ),
]
TaskScope = Annotated[str | None, typer.Argument(metavar="[TASK]", help="Only this task and those below it.")]
Reason = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Your reason, which is recorded in the log.")
]
Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...", help="Files or folders to read. Default: where each runtime keeps its logs."
    ),
]
TaskOption = Annotated[
    str | None, typer.Option("--task", metavar="TASK", help="Only this task and those below it.")
]
PolicyFile = Annotated[
    Path | None,
    typer.Option(
        "--policy", metavar="FILE", help="The audit policy. Default: policy.toml in the ledger's folder."
    ),
]
By = Annotated[
    str | None,
    typer.Option(metavar="NAME", parser=_name, help="The name to record. Default: your login name."),
]
CheckpointFolder = Annotated[
    Path | None,
    typer.Option(
        "--checkpoints", metavar="DIR", help="Write signed checkpoints into this folder at intervals."
    ),
]
CheckpointEvery = Annotated[
    float, typer.Option(metavar="SECONDS", min=0, help="The time between checkpoints.")
]
Checkpoints = Annotated[
    list[Path] | None,
    typer.Option(
        "--checkpoint", metavar="FILE", help="A checkpoint that you kept, or a folder of them. Repeatable."
    ),
]
Key = Annotated[
    str | None, typer.Option(metavar="VKEY", help="The verifier key to trust, as `ledger key` printed it.")
]
Witnesses = Annotated[
    list[str] | None,
    typer.Option(
        "--witness", metavar="VKEY", help="The key of a witness that must have cosigned. Repeatable."
    ),
]
TsaCertificate = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The root certificate of an authority that must have timestamped."),
]
PushOriginals = Annotated[
    bool, typer.Option("--originals", help="Also send the originals: the log lines and spans that were kept.")
]
TokenFile = Annotated[
    Path | None,
    typer.Option(
        "--token-file", metavar="FILE", help="A file with this device's token. Default: LEDGER_TOKEN."
    ),
]
