"""Confirms entries that reach into another writer's record, so that they count."""

from collections.abc import Iterable

from ledger.errors import InvalidEvent
from ledger.events import EntryConfirmed
from ledger.events.parsing import validating
from ledger.store import Log, Record, Snapshot
from ledger.store.retractions import unconfirmed

RULE = "foreign-entry"


def awaiting(log: Snapshot, positions: Iterable[int], *, with_alike: bool = False) -> list[Record]:
    """Those of the entries that still need confirmation.

    `with_alike` adds all else that their writers have put into the same tasks, and that needs it too.
    """
    named = [log.at(position) for position in sorted(set(positions))]
    for record in named:
        if not record.needs_confirmation:
            raise InvalidEvent(f"entry {record.position} needs no confirmation: it counts as it is")
    ids, writers = {each.id for each in named}, {(each.task, each.writer) for each in named if with_alike}
    tasks = {each.task for each in named}
    waiting = unconfirmed([each for task in tasks for each in log.of_task(task, outputs=False)])
    chosen = (each for each in waiting if each.id in ids or (each.task, each.writer) in writers)
    return sorted(chosen, key=lambda each: each.position)


def confirm(log: Log, entries: list[Record], *, reason: str, person: str | None, writer: str) -> list[int]:
    """Confirm all of the entries or none, and return the positions of the confirmations."""
    if not reason.strip():
        raise InvalidEvent("reason: is empty; say why these entries are right")
    with validating():
        events = [
            EntryConfirmed(task=each.task, event=each.id, reason=reason, person=person) for each in entries
        ]
    return [each.position for each in log.append(events, writer=writer)] if events else []
