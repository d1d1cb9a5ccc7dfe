"""Keeps the index of tasks, and with it the rule that delegations form a forest."""

from collections.abc import Callable

from ledger.errors import InvalidEvent
from ledger.events import Event, TaskSpawned, TaskStarted
from ledger.limits import MAX_DELEGATION_DEPTH
from ledger.store.connections import Connection
from ledger.store.snapshot import Snapshot

LINKING_KINDS = ("task.started", "task.spawned")

_ADD = "INSERT INTO task (id) VALUES (?) ON CONFLICT DO NOTHING"


def add(connection: Connection, task: str) -> None:
    connection.execute(_ADD, (task,))


def link(connection: Connection, event: Event, flushed_view: Callable[[], Snapshot]) -> None:
    """Index a start or a spawn, or raise and change nothing. `flushed_view` gives the log before it."""
    if isinstance(event, TaskSpawned):
        _link(connection, flushed_view, event.task, event.child, field="child")
    elif isinstance(event, TaskStarted) and event.parent:
        _link(connection, flushed_view, event.parent, event.task, field="parent")
    if isinstance(event, TaskStarted) and event.source_id:
        add(connection, event.task)
        connection.execute("UPDATE task SET source_id = ? WHERE id = ?", (event.source_id, event.task))


def _link(
    connection: Connection, flushed_view: Callable[[], Snapshot], parent: str, child: str, *, field: str
) -> None:
    log = Snapshot(connection)
    known = log.parent(child)
    if known == parent:
        return
    if known and _is_linked(flushed_view(), known, child):
        raise InvalidEvent(f"{field}: task {child} is already a child of {known}")
    above = [parent, *log.ancestors(parent)]
    if child in above:
        raise InvalidEvent(f"{field}: task {child} would be its own ancestor")
    if len(above) > MAX_DELEGATION_DEPTH:
        raise InvalidEvent(f"{field}: delegations nest at most {MAX_DELEGATION_DEPTH} deep")
    connection.executemany(_ADD, [(parent,), (child,)])
    connection.execute("UPDATE task SET parent = ? WHERE id = ?", (parent, child))


def _is_linked(log: Snapshot, parent: str, child: str) -> bool:
    """Whether any event that links the two has not been retracted."""
    entries = (record.entry for record in log.standing([parent, child], *LINKING_KINDS))
    return any(entry.get("child") == child or entry.get("parent") == parent for entry in entries)
