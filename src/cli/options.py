"""Options that several commands share."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

_MAX_NAME_LENGTH = 256
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_WHEN = (
    "a date (2026-12-24), a time (2026-12-24T09:30, local unless it has a zone) or an age (30m, 12h, 7d, 2w)"
)


def start_of(text: str) -> datetime:
    text = text.strip()
    try:
        if age := re.fullmatch(r"(\d+) ?([mhdw])", text):
            return datetime.now().astimezone() - timedelta(**{_UNITS[age[2]]: int(age[1])})
        # With the year first, any separator is unambiguous.
        return datetime.fromisoformat(
            re.sub(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)", _iso_date, text)
        ).astimezone()
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{text!r} is not {_WHEN}") from None


def end_of(text: str) -> datetime:
    """The end of a period. A bare date means all of that day."""
    moment = start_of(text)
    if re.fullmatch(r"[\d./-]+", text.strip()) and moment.year < datetime.max.year:
        return (moment.replace(tzinfo=None) + timedelta(days=1)).astimezone()
    return moment


def required(reason: str | None) -> str:
    if reason is None:
        raise typer.BadParameter("give --reason; the log has to say why")
    return reason


def _name(text: str) -> str:
    if len(text) > _MAX_NAME_LENGTH or not text.isprintable():
        raise typer.BadParameter(f"a name has up to {_MAX_NAME_LENGTH} printable characters")
    return text


def _iso_date(date: re.Match[str]) -> str:
    return f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"


Home = Annotated[
    Path | None,
    typer.Option(
        "--home", metavar="DIR", help="The ledger's folder. By default LEDGER_HOME, else your data folder."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Full = Annotated[bool, typer.Option("--full", help="Shorten nothing.")]
Since = Annotated[datetime | None, typer.Option(parser=start_of, metavar="WHEN", help=f"From {_WHEN}.")]
Until = Annotated[
    datetime | None, typer.Option(parser=end_of, metavar="WHEN", help="Up to then. A date includes its day.")
]
TaskScope = Annotated[str | None, typer.Argument(metavar="[TASK]", help="Only this task and those below it.")]
Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It stays in the log.")]
Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...", help="Folders to search. By default, where each runtime keeps its logs."
    ),
]
TaskOption = Annotated[
    str | None, typer.Option("--task", metavar="TASK", help="Only this task and those below it.")
]
PolicyFile = Annotated[
    Path | None,
    typer.Option("--policy", metavar="FILE", help="By default policy.toml in the ledger's folder."),
]
By = Annotated[
    str | None, typer.Option(metavar="NAME", parser=_name, help="Who says so. By default, your login name.")
]
CheckpointFolder = Annotated[
    Path | None, typer.Option("--checkpoints", metavar="DIR", help="Write signed checkpoints here regularly.")
]
CheckpointEvery = Annotated[float, typer.Option(metavar="SECONDS", min=0, help="Between checkpoints.")]
Checkpoints = Annotated[
    list[Path] | None,
    typer.Option(
        "--checkpoint", metavar="FILE", help="A checkpoint that you kept, or a folder of them. Repeatable."
    ),
]
Key = Annotated[
    str | None, typer.Option(metavar="VKEY", help="The verifier key to trust, as `ledger key` printed it.")
]
PushOriginals = Annotated[
    bool, typer.Option("--originals", help="Also send the sources' own records, as far as they are kept.")
]
TokenFile = Annotated[
    Path | None,
    typer.Option("--token-file", metavar="FILE", help="Holds this device's token. By default, LEDGER_TOKEN."),
]
