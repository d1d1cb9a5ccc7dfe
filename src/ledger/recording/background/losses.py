"""Counts what had to be dropped, until the count itself is on record."""

import json
import logging
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ledger.errors import LedgerError
from ledger.events import Event, EventsDropped, new_task_id
from ledger.events.division import as_fields
from ledger.events.lines import read_batch
from ledger.store.files import replacing

logger = logging.getLogger("ledger")

_MOST_TASKS = 10_000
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

    def as_events(self) -> list[Event]:
        return [
            EventsDropped(
                task=task, count=count, revisions=self._revisions[task] or None, reason=self._causes[task]
            )
            for task, count in self._events.items()
        ]


def leave_note(home: Path, losses: list[Event]) -> None:
    """For the next recorder that starts with this folder. It holds no content."""
    counts = [as_fields(event) | {"reason": "its process could not reach the log"} for event in losses]
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / _NOTES).mkdir(mode=0o700, exist_ok=True)
        with replacing(home / _NOTES / f"{losses[0].id}.json") as file:
            file.write(json.dumps(counts).encode())
    except (OSError, LedgerError) as error:
        logger.error("the count of dropped events cannot be kept in %s: %s", home, error)


def left_notes(home: Path) -> dict[Path, list[Event]]:
    notes = {}
    with suppress(OSError):
        for path in (home / _NOTES).glob("*.json"):
            try:
                notes[path] = [event for _, event in read_batch(path.read_bytes())]
            except FileNotFoundError:  # Another recorder was quicker.
                continue
            except (OSError, LedgerError) as error:
                logger.error("the count of dropped events in %s cannot be read: %s", path, error)
    return notes
