"""Imports what is new in a session before a verdict.

In the middle of a turn, the ledger may lack the very message that makes an answer late.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ledger.errors import NotFound
from ledger.ids import digest
from ledger.ingest.logs.finding import find_logs
from ledger.ingest.logs.importing import Options, import_logs
from ledger.sources.reader import is_in_database
from ledger.store import Log, Snapshot

_KINDS = ("task.revised", "result.returned")
_FOLDERS_UP = 3


def catch_up(log: Log, task: str) -> None:
    """Import the logs of a task and of those above it, as far as they are on this machine."""
    with log.snapshot() as snapshot:
        paths = {path for each in (task, *snapshot.ancestors(task)) for path in _logs_of(snapshot, each)}
    if paths:
        import_logs(log, sorted(paths), Options(repeat_errors=False, events_only=True))


def _logs_of(log: Snapshot, task: str) -> list[Path]:
    """Only logs that this ledger has imported before, since anybody who appends can name a source."""
    for record in log.standing([task], *_KINDS)[-1:]:
        for paths in _candidates(Path(record.content.get("source", {}).get("path", ""))):
            if known := [path for path in paths if log.cursor(digest(str(path)))]:
                return known
    return []


def _candidates(file: Path) -> Iterator[list[Path]]:
    """The log that a reader finds from the file. Else the files above it, as Vibe's log is an index there."""
    with suppress(NotFound, OSError, ValueError):
        if file.is_file() or is_in_database(file):
            yield [found.path for found in find_logs([file]).logs]
    for folder in file.parents[:_FOLDERS_UP]:
        with suppress(OSError, ValueError):
            yield list(folder.iterdir())
