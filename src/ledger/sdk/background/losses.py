"""Counts what had to be dropped, until the count itself is on record."""

import json
import logging
from collections import Counter
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ledger.errors import InvalidEvent, InvalidSettings, LedgerError, StorageError
from ledger.events import Event, EventsDropped, new_task_id
from ledger.events.parsing import read_batch
from ledger.events.serialization import as_fields
from ledger.files import replacing
from ledger.sdk.backend import Backend

logger = logging.getLogger("ledger")

OUTAGES = (StorageError, InvalidSettings)
"""Errors that are not the event's fault, so that it is tried again."""

_MAX_TASKS = 10_000
_MAX_CAUSE_LENGTH = 300
_FOLDER = "dropped"


class Losses:
    """Counts of dropped events, by task."""

    def __init__(self) -> None:
        self._events: Counter[str] = Counter()
        self._revisions: Counter[str] = Counter()
        self._causes: dict[str, str] = {}
        self._no_task = new_task_id()

    def add(self, task: str | None, events: int, cause: str, *, revises: bool = False) -> None:
        """Count dropped events. A lost revision always counts for its own task, which `accept` checks."""
        if not task or not (revises or task in self._events or len(self._events) < _MAX_TASKS):
            task = self._no_task
        self._events[task] += events
        self._revisions[task] += revises
        self._causes.setdefault(task, cause)

    @cached_property
    def events(self) -> list[EventsDropped]:
        """The `events.dropped` to store. Made once, after the last `add`, so that retries keep their ids."""
        return [
            EventsDropped(
                task=task, count=count, revisions=self._revisions[task] or None, reason=self._causes[task]
            )
            for task, count in self._events.items()
        ]


def cause_of(error: Exception) -> str:
    """An error's message if it is the ledger's own, else only its type, since it might quote content."""
    return str(error)[:_MAX_CAUSE_LENGTH] if isinstance(error, LedgerError) else type(error).__name__


def save_losses(home: Path, counts: list[EventsDropped]) -> None:
    """Save counts of dropped events in a file, for the next recorder in this folder to store.

    Those that are in the log already will add nothing.
    """
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / _FOLDER).mkdir(mode=0o700, exist_ok=True)
        with replacing(home / _FOLDER / f"{counts[0].id}.json") as file:
            file.write(json.dumps(list(map(as_fields, counts))).encode())
    except (OSError, LedgerError) as error:
        logger.error("the count of dropped events cannot be kept in %s: %s", home, error)


def store_saved_losses(home: Path, backend: Backend) -> None:
    """Append the counts that `save_losses` left. Raises only if the log cannot be written."""
    saved = []
    with suppress(OSError):
        saved = list((home / _FOLDER).glob("*.json"))
    for path in saved:
        try:
            _append_in_parts(backend, [event for _, event in read_batch(path.read_bytes())])
            path.unlink()
        except FileNotFoundError:  # Another recorder was quicker.
            continue
        except OUTAGES:
            raise
        except (OSError, LedgerError) as error:
            logger.error("the count of dropped events in %s stays there: %s", path, error)


def _append_in_parts(backend: Backend, counts: list[Event]) -> None:
    """Append the counts, in halves if a server finds them too many for one request."""
    try:
        backend.append(counts)
    except InvalidEvent:
        if not (half := len(counts) // 2):
            raise
        _append_in_parts(backend, counts[:half])
        _append_in_parts(backend, counts[half:])
