"""Keeps the index of tasks, and with it the rule that delegations form a forest of limited depth."""

from collections.abc import Callable

from ledger.errors import InvalidEvent
from ledger.events import Event, TaskSpawned, TaskStarted
from ledger.limits import MAX_DELEGATION_DEPTH
from ledger.store.connections import Connection
from ledger.store.snapshot import Snapshot

LINKING_KINDS = ("task.started", "task.spawned")

_ADD = "INSERT INTO task (id) VALUES (?) ON CONFLICT DO NOTHING"


class TaskIndex:
    """Writes the index during one append."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._log = Snapshot(connection)
        self._forest = _Forest(self._log)

    def add(self, task: str) -> None:
        self._connection.execute(_ADD, (task,))

    def link(self, event: Event, flushed_view: Callable[[], Snapshot]) -> None:
        """Index a start or a spawn, or raise and change nothing. `flushed_view` is the log so far."""
        if isinstance(event, TaskSpawned):
            self._join(flushed_view, event.task, event.child, field="child")
        elif isinstance(event, TaskStarted) and event.parent:
            self._join(flushed_view, event.parent, event.task, field="parent")
        if isinstance(event, TaskStarted) and event.source_id:
            self.add(event.task)
            self._connection.execute(
                "UPDATE task SET source_id = ? WHERE id = ?", (event.source_id, event.task)
            )

    def _join(self, flushed_view: Callable[[], Snapshot], parent: str, child: str, *, field: str) -> None:
        known = self._log.parent(child)
        if known == parent:
            return
        if known and _is_linked(flushed_view(), known, child):
            raise InvalidEvent(f"{field}: task {child} is already a child of {known}")
        # A child that moves takes its subtree along, which outdates what is known of the forest.
        forest = _Forest(self._log) if known else self._forest
        forest.join(parent, child, field)
        self._forest = forest
        self._connection.executemany(_ADD, [(parent,), (child,)])
        self._connection.execute("UPDATE task SET parent = ? WHERE id = ?", (parent, child))


class _Forest:
    """The depths and heights of the trees that an append joins, as a union-find with path compression.

    It reads each task at most once upward and once downward, in whatever order the links come.
    """

    def __init__(self, log: Snapshot) -> None:
        self._log = log
        self._above: dict[str, tuple[str, int]] = {}
        """For each task, an ancestor and the levels up to it. A top task has itself."""
        self._joined: set[str] = set()
        """The children of the links that were made here."""
        self._stored_heights: dict[str, int] = {}
        self._gained_heights: dict[str, int] = {}

    def join(self, parent: str, child: str, field: str) -> None:
        """Hang the child's tree below the parent, or raise. The child must have no other parent."""
        self._above[child] = child, 0
        top, depth = self._top_and_depth(parent)
        if top == child:
            raise InvalidEvent(f"{field}: task {child} would be its own ancestor")
        deepest = depth + 1 + self._height(child)
        if deepest > MAX_DELEGATION_DEPTH:
            raise InvalidEvent(f"{field}: delegations nest at most {MAX_DELEGATION_DEPTH} deep")
        self._above[child] = top, depth + 1
        self._joined.add(child)
        self._gained_heights[top] = max(self._gained_heights.get(top, 0), deepest)

    def _top_and_depth(self, task: str) -> tuple[str, int]:
        passed: dict[str, int] = {}
        depth = 0
        while task not in passed:
            passed[task] = depth
            if task not in self._above:
                parent = self._log.parent(task)
                self._above[task] = (parent, 1) if parent else (task, 0)
            task, levels = self._above[task]
            depth += levels
        self._above.update({each: (task, depth - climbed) for each, climbed in passed.items()})
        return task, depth

    def _height(self, top: str) -> int:
        """The levels below a top task: by the links from before, or by those made here."""
        if top not in self._stored_heights:
            level, height = [top], -1
            while level and height < MAX_DELEGATION_DEPTH:
                level = [child for child in self._log.children_of_all(level) if child not in self._joined]
                height += 1
            self._stored_heights[top] = height
        return max(self._stored_heights[top], self._gained_heights.get(top, 0))


def _is_linked(log: Snapshot, parent: str, child: str) -> bool:
    """Whether any event that links the two has not been retracted."""
    entries = (record.entry for record in log.standing([parent, child], *LINKING_KINDS))
    return any(entry.get("child") == child or entry.get("parent") == parent for entry in entries)
