"""Looks things up in one consistent view of the log."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Select, bindparam, literal_column
from sqlmodel import col, func, or_, select

from ledger.errors import NotFound, StorageError
from ledger.events.ids import correction_id
from ledger.proofs.merkle import HASH_SIZE, Frontier, hash_children
from ledger.store import cursors
from ledger.store.connections import Connection
from ledger.store.entries import Record
from ledger.store.originals import Originals
from ledger.store.retractions import standing
from ledger.store.schema import Statement, sql
from ledger.store.spans import Spans
from ledger.store.tables import LOWEST_STORED_LEVEL, Entry, Evidence, Head, Payload, Subtree, Task

_RECORDS: Select[*tuple[Any, ...]] = Select(
    *map(col, (Entry.position, Entry.leaf, Entry.canonical, Payload.salt, Payload.compressed, Payload.data))
).outerjoin(Payload, col(Payload.position) == Entry.position)

_AT_POSITION = Statement(_RECORDS.where(col(Entry.position) == bindparam("position")))
_WITH_ID = Statement(_RECORDS.where(col(Entry.id) == bindparam("id")))
_OF_TASK = Statement(_RECORDS.where(col(Entry.task) == bindparam("task")).order_by(col(Entry.number)))
_BETWEEN = Statement(
    _RECORDS.where(col(Entry.position).between(bindparam("first"), bindparam("last"))).order_by(
        col(Entry.position)
    )
)
_OUTLINE = _RECORDS.where(col(Entry.kind).not_like(literal_column("'tool.%'")))
_OUTLINE_OF_TASK = Statement(_OUTLINE.where(col(Entry.task) == bindparam("task")).order_by(col(Entry.number)))
_STARTS_OF_TASK = Statement(
    _RECORDS.where(col(Entry.task) == bindparam("task"), col(Entry.kind) == bindparam("kind"))
)
_OF_KIND = Statement(_RECORDS.where(col(Entry.kind).like(bindparam("pattern"))).order_by(col(Entry.position)))
_LAST_NUMBER = Statement(select(func.max(Entry.number)).where(Entry.task == bindparam("task")))
_KINDS_AFTER = Statement(
    select(Entry.kind).where(Entry.task == bindparam("task"), Entry.number > bindparam("number"))
)
_POSITIONS = sql(select(Entry.id, Entry.position))
_HEAD = Statement(select(Head.size, Head.frontier))
_ERASURES = Statement(select(Head.erasures))
_PARENT = Statement(select(Task.parent).where(Task.id == bindparam("task")))
_CHILDREN = Statement(select(Task.id).where(Task.parent == bindparam("task")))
_TASKS_BETWEEN = Statement(
    select(Task.id, Task.source_id).where(
        or_(*(col(name).between(bindparam("first"), bindparam("last")) for name in (Task.id, Task.source_id)))
    )
)
_SUBTREE = Statement(
    select(Subtree.hash).where(Subtree.level == bindparam("level"), Subtree.offset == bindparam("offset"))
)
_LEAF = Statement(select(Entry.leaf).where(Entry.position == bindparam("position")))
_EVIDENCE = Statement(select(Evidence.data).where(Evidence.digest == bindparam("digest")))

_IDS_PER_QUERY = 500
_LAST_CHARACTER = "\U0010ffff"


class Snapshot:
    """Look-ups in one read transaction on the log."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.spans = Spans(connection)
        self.originals = Originals(connection)

    def frontier(self) -> Frontier:
        """The log's size, with the subtree hashes that give its root."""
        size, joined = _HEAD.run(self._connection).fetchone()
        try:
            return Frontier(
                size, (joined[start : start + HASH_SIZE] for start in range(0, len(joined), HASH_SIZE))
            )
        except ValueError as error:
            raise StorageError(f"the head of the log is damaged: {error}") from error

    def erasures(self) -> int:
        """How many erasures the log has had."""
        return int(_ERASURES.run(self._connection).fetchone()[0])

    def subtree_hash(self, level: int, offset: int) -> bytes:
        if 0 < level < LOWEST_STORED_LEVEL:
            return hash_children(*(self.subtree_hash(level - 1, 2 * offset + side) for side in (0, 1)))
        row = (
            _SUBTREE.run(self._connection, level=level, offset=offset)
            if level
            else _LEAF.run(self._connection, position=offset)
        ).fetchone()
        if row is None or not isinstance(row[0], bytes):
            raise StorageError(f"the tree lacks its hash for entry {offset << level}; run `ledger verify`")
        return row[0]

    def at(self, position: int) -> Record:
        size = self.frontier().size
        row = (
            _AT_POSITION.run(self._connection, position=position).fetchone() if 0 <= position < size else None
        )
        if row is None:
            extent = f"positions run from 0 to {size - 1}" if size else "the ledger is empty"
            raise NotFound(f"there is no entry {position}: {extent}")
        return Record(*row)

    def with_id(self, event: str) -> Record | None:
        row = _WITH_ID.run(self._connection, id=event).fetchone()
        return row and Record(*row)

    def positions_of(self, events: Sequence[str]) -> dict[str, int]:
        """The position of each of these event ids. Ids that the log lacks are left out."""
        found: dict[str, int] = {}
        for start in range(0, len(events), _IDS_PER_QUERY):
            ids = events[start : start + _IDS_PER_QUERY]
            found.update(
                self._connection.execute(f"{_POSITIONS} WHERE id IN ({', '.join('?' * len(ids))})", ids)
            )
        return found

    def records(self, start: int = 0, end: int | None = None) -> Iterator[Record]:
        """The records from `start` up to but not including `end`, in order."""
        expected = range(start, self.frontier().size if end is None else end)
        rows = _BETWEEN.stream(self._connection, first=expected.start, last=expected.stop - 1)
        for position in expected:
            row = next(rows, None)
            if row is None or row[0] != position:
                raise StorageError(f"entry {position} is missing from the log")
            yield Record(*row)

    def of_kind(self, pattern: str) -> Iterator[Record]:
        """The records whose kind matches a SQL LIKE pattern, in order. This scans the log."""
        return (Record(*row) for row in _OF_KIND.stream(self._connection, pattern=pattern))

    def of_task(self, task: str) -> Iterator[Record]:
        """A task's records, in order of arrival."""
        return (Record(*row) for row in _OF_TASK.run(self._connection, task=task))

    def starts_of(self, task: str) -> list[Record]:
        """A task's `task.started` records, retracted ones included."""
        return [Record(*row) for row in _STARTS_OF_TASK.run(self._connection, task=task, kind="task.started")]

    def outline(self, tasks: Iterable[str], *, in_full: Iterable[str] = ()) -> list[Record]:
        """The tasks' records without tool events, except the calls that another event names.

        That is all that an evidence chain needs. Tasks in `in_full` come with all their records.
        """
        rows = [row for task in tasks for row in _OUTLINE_OF_TASK.run(self._connection, task=task)]
        rows += [row for task in in_full for row in _OF_TASK.run(self._connection, task=task)]
        records = {record.id: record for record in (Record(*row) for row in rows)}
        calls = {record.entry.get("call") for record in records.values()} - records.keys()
        first = [record for record in map(self.with_id, filter(None, calls)) if record]
        return [*records.values(), *first, *self._corrections_of(first, records.values())]

    def standing(self, tasks: Iterable[str], *kinds: str) -> list[Record]:
        """The tasks' entries of these kinds that were not withdrawn. Not for tool calls."""
        return [record for record in standing(self.outline(tasks)) if record.kind in kinds]

    def _corrections_of(self, events: list[Record], known: Iterable[Record]) -> Iterator[Record]:
        """The corrections of these events, found through the retractions among `known`."""
        ids = {record.id for record in events}
        for entry in (record.entry for record in known) if ids else ():
            if entry["kind"] == "event.retracted" and entry["event"] in ids and "edition" in entry:
                correction = self.with_id(correction_id(entry["task"], entry["event"], entry["edition"]))
                yield from [correction] if correction else []

    def last_number(self, task: str) -> int:
        return _LAST_NUMBER.run(self._connection, task=task).fetchone()[0] or 0

    def kinds_after(self, task: str, number: int) -> set[str]:
        return {kind for (kind,) in _KINDS_AFTER.run(self._connection, task=task, number=number)}

    def parent(self, task: str) -> str | None:
        row = _PARENT.run(self._connection, task=task).fetchone()
        return row[0] if row else None

    def children(self, task: str) -> list[str]:
        return [child for (child,) in _CHILDREN.run(self._connection, task=task)]

    def ancestors(self, task: str) -> list[str]:
        """The tasks above this one, from its parent to the top."""
        found = {task: None}
        while (parent := self.parent(task)) and parent not in found:
            found[task := parent] = None
        return list(found)[1:]

    def subtree(self, task: str) -> list[str]:
        """The task and all below it, each parent before its children."""
        found = [task]
        for parent in found:
            found.extend(child for (child,) in _CHILDREN.run(self._connection, task=parent) if child != task)
        return found

    def tasks_beginning(self, name: str) -> dict[str, str | None]:
        """The tasks whose id or source id starts with `name`, as a map from id to source id."""
        return dict(_TASKS_BETWEEN.run(self._connection, first=name, last=name + _LAST_CHARACTER).fetchall())

    def cursor(self, log: str) -> cursors.ImportCursor | None:
        return cursors.cursor(self._connection, log)

    def imported_ids(self, log: str) -> set[str]:
        return cursors.event_ids(self._connection, log)

    def evidence(self, digest: str) -> bytes | None:
        row = _EVIDENCE.run(self._connection, digest=digest).fetchone()
        if row is None:
            return None
        try:
            content = zlib.decompress(row[0])
        except zlib.error:
            content = None
        if content is None or evidence_digest(content) != digest:
            raise StorageError(f"evidence {digest} is damaged: it does not match its digest")
        return content


def evidence_digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"
