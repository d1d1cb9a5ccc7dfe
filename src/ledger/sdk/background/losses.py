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
"""These say nothing against an event, so it is tried again."""

_MOST_TASKS = 10_000
_LONGEST_CAUSE = 300
_NOTES = "dropped"


class Losses:
    def __init__(self) -> None:
        self._events: Counter[str] = Counter()
        self._revisions: Counter[str] = Counter()
        self._causes: dict[str, str] = {}
        self._no_task = new_task_id()

    def add(self, task: str | None, events: int, cause: str, *, revises: bool = False) -> None:
        """A lost revision is always counted for its task, since `accept` has to know."""
        if not task or not (revises or task in self._events or len(self._events) < _MOST_TASKS):
            task = self._no_task
        self._events[task] += events
        self._revisions[task] += revises
        self._causes.setdefault(task, cause)

    @cached_property
    def events(self) -> list[EventsDropped]:
        """Made once, after the last `add`, so that a retry repeats their ids."""
        return [
            EventsDropped(
                task=task, count=count, revisions=self._revisions[task] or None, reason=self._causes[task]
            )
            for task, count in self._events.items()
        ]


def cause_of(error: Exception) -> str:
    """Only our own messages are sure to repeat no content."""
    return str(error)[:_LONGEST_CAUSE] if isinstance(error, LedgerError) else type(error).__name__


def leave_note(home: Path, counts: list[EventsDropped]) -> None:
    """For the next recorder with this folder. Some may be in the log already, and then add nothing."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / _NOTES).mkdir(mode=0o700, exist_ok=True)
        with replacing(home / _NOTES / f"{counts[0].id}.json") as file:
            file.write(json.dumps(list(map(as_fields, counts))).encode())
    except (OSError, LedgerError) as error:
        logger.error("the count of dropped events cannot be kept in %s: %s", home, error)


def store_notes(home: Path, backend: Backend) -> None:
    """Raises only if the log cannot be written."""
    notes = []
    with suppress(OSError):
        notes = list((home / _NOTES).glob("*.json"))
    for note in notes:
        try:
            _append_in_parts(backend, [event for _, event in read_batch(note.read_bytes())])
            note.unlink()
        except FileNotFoundError:  # Another recorder was quicker.
            continue
        except OUTAGES:
            raise
        except (OSError, LedgerError) as error:
            logger.error("the count of dropped events in %s stays there: %s", note, error)


def _append_in_parts(backend: Backend, counts: list[Event]) -> None:
    """A server may find them too many for one request."""
    try:
        backend.append(counts)
    except InvalidEvent:
        if not (half := len(counts) // 2):
            raise
        _append_in_parts(backend, counts[:half])
        _append_in_parts(backend, counts[half:])
