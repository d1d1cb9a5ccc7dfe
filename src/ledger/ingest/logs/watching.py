"""Imports again and again, so that the ledger has what a runtime later rewinds, compacts or deletes."""

import fcntl
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ledger.errors import InvalidSettings, NewerFormat, NotFound, StorageError, TamperError
from ledger.ingest.logs.bookmarks import Bookmarks
from ledger.ingest.logs.finding import find_logs
from ledger.ingest.logs.importing import Options, import_logs
from ledger.ingest.logs.summary import ImportSummary
from ledger.integrity.signing import keep_checkpoint
from ledger.store import Log

Round = ImportSummary | Exception

_HEARTBEAT = "watch"

# Where there are very many logs, looking for changes takes at most a fifth of the time.
_PAUSE_PER_SECOND_OF_SCANNING = 4


@dataclass(frozen=True)
class WatchHealth:
    """Whether `ledger watch` is running, and when it last imported."""

    running: bool
    last_round: datetime | None


def watch(log: Log, paths: Sequence[Path], interval: float) -> Iterator[Round]:
    """Import repeatedly, and yield each round's outcome. A transient error is fatal only in the first."""
    bookmarks = Bookmarks()
    summary = import_logs(log, paths, Options(bookmarks=bookmarks))
    log.create()
    bookmarks.load_saved(log.home, find_logs(paths).logs)
    heartbeat = os.open(log.home / _HEARTBEAT, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(heartbeat, fcntl.LOCK_SH)
        os.utime(heartbeat)
        yield summary
        pause = interval
        while True:
            time.sleep(pause)
            began = time.monotonic()
            try:
                summary = import_logs(log, paths, Options(repeat_errors=False, bookmarks=bookmarks))
            except NewerFormat:
                raise
            except (StorageError, InvalidSettings, NotFound) as error:
                yield error
                continue
            if not summary.added:
                pause = max(interval, (time.monotonic() - began) * _PAUSE_PER_SECOND_OF_SCANNING)
            os.utime(heartbeat)
            yield summary
    finally:
        os.close(heartbeat)


def with_checkpoints(rounds: Iterator[Round], log: Log, folder: Path, seconds: float) -> Iterator[Round]:
    """Write a checkpoint after the first round, which must succeed, and regularly from then on."""
    first = next(rounds)
    keep_checkpoint(log, folder)
    due = time.monotonic() + seconds
    yield first
    for outcome in rounds:
        yield outcome
        if time.monotonic() >= due:
            due = time.monotonic() + seconds
            try:
                keep_checkpoint(log, folder)
            except (StorageError, TamperError) as error:  # Recording goes on all the same.
                yield error


def watch_health(home: Path) -> WatchHealth:
    """Check for a watcher by its lock on the heartbeat file, which the system releases on any exit."""
    try:
        with (home / _HEARTBEAT).open("rb") as heartbeat:
            last_round = datetime.fromtimestamp(os.fstat(heartbeat.fileno()).st_mtime, UTC)
            fcntl.flock(heartbeat, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except FileNotFoundError:
        return WatchHealth(running=False, last_round=None)
    except BlockingIOError:
        return WatchHealth(running=True, last_round=last_round)
    return WatchHealth(running=False, last_round=last_round)
