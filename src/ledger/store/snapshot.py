"""Looks things up in one consistent view of the log."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from ledger.entry_fields import token_of
from ledger.errors import DamagedLog, NotFound, StorageError
from ledger.ids import correction_id
from ledger.proofs.merkle import HASH_SIZE, Frontier, hash_children
from ledger.store import cursors
from ledger.store.connections import Connection
from ledger.store.entries import Record
from ledger.store.format import LOWEST_STORED_LEVEL
from ledger.store.originals import Originals
from ledger.store.retractions import standing
from ledger.store.spans import Spans

_RECORDS = """
    SELECT position, leaf, canonical, salt, compressed, data FROM entry LEFT JOIN payload USING (position)
"""
_WITHOUT_CONTENT = "SELECT position, leaf, canonical, NULL, NULL, NULL FROM entry"
_IS_NO_WORK = "kind NOT IN ('tool.called', 'tool.returned', 'usage.recorded', 'evidence.kept')"
# Tools' outputs are most of a log's bytes.
_WITHOUT_OUTPUTS = _RECORDS.replace(" data ", " CASE WHEN kind != 'tool.returned' THEN data END ")
_TASKS_BETWEEN = "SELECT id, source_id FROM task WHERE id BETWEEN ? AND ? OR source_id BETWEEN ? AND ?"
_FAMILY = """
    WITH RECURSIVE family AS (
        SELECT id FROM task WHERE id = ? UNION SELECT task.id FROM task JOIN family ON task.parent = family.id
    )
    SELECT id, coalesce((SELECT max(number) FROM entry WHERE task = family.id), 0) FROM family
"""

_IDS_PER_QUERY = 500
_SIFTED_AT_ONCE = 64
_LAST_CHARACTER = "\U0010ffff"


class Snapshot:
    """Look-ups in one read transaction on the log."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.spans = Spans(connection)
        self.originals = Originals(connection)

    @property
    def whole(self) -> "Snapshot":
        """This view without any confinement to projects, for what all readers share."""
        return self

    def frontier(self) -> Frontier:
        """The log's size, with the subtree hashes that give its root."""
        size, joined = self._connection.execute("SELECT size, frontier FROM head").fetchone()
        try:
            return Frontier(
                size, (joined[start : start + HASH_SIZE] for start in range(0, len(joined), HASH_SIZE))
            )
        except ValueError as error:
            raise DamagedLog(f"the head of the log is damaged: {error}") from error

    def erasures(self) -> int:
        """How many erasures the log has had."""
        return int(self._value("SELECT erasures FROM head"))

    def subtree_hash(self, level: int, offset: int) -> bytes:
        if 0 < level < LOWEST_STORED_LEVEL:
            return hash_children(*(self.subtree_hash(level - 1, 2 * offset + side) for side in (0, 1)))
        found = (
            self._value('SELECT hash FROM subtree WHERE level = ? AND "offset" = ?', level, offset)
            if level
            else self._value("SELECT leaf FROM entry WHERE position = ?", offset)
        )
        if not isinstance(found, bytes):
            raise DamagedLog(f"the tree lacks its hash for entry {offset << level}; run `ledger verify`")
        return found

    def at(self, position: int) -> Record:
        size = self.frontier().size
        if 0 <= position < size and (record := next(self._where("position = ?", position), None)):
            return record
        extent = f"positions run from 0 to {size - 1}" if size else "the ledger is empty"
        raise NotFound(f"there is no entry {position}: {extent}")

    def at_each(self, positions: Iterable[int]) -> dict[int, Record]:
        wanted, found = sorted(set(positions)), dict[int, Record]()
        for marks, some in _in_batches(wanted):
            found |= {each.position: each for each in self._where(f"position IN ({marks})", *some)}
        for position in set(wanted) - found.keys():
            raise DamagedLog(f"entry {position} is missing from the log")
        return found

    def with_id(self, event: str) -> Record | None:
        return next(self._where("id = ?", event), None)

    def positions_of(self, events: Sequence[str]) -> dict[str, int]:
        """The position of each of these event ids. Ids that the log lacks are left out."""
        found: dict[str, int] = {}
        for marks, ids in _in_batches(events):
            found.update(
                self._connection.execute(f"SELECT id, position FROM entry WHERE id IN ({marks})", ids)
            )
        return found

    def records(self, start: int = 0, end: int | None = None) -> Iterator[Record]:
        """The records from `start` up to but not including `end`, in order."""
        expected = range(start, self.frontier().size if end is None else end)
        query = f"{_RECORDS} WHERE position >= ? AND position < ? ORDER BY position"
        rows = self._connection.stream(query, (expected.start, expected.stop))
        for position in expected:
            row = next(rows, None)
            if row is None or row[0] != position:
                raise DamagedLog(f"entry {position} is missing from the log")
            yield Record(*row)

    def sifted(self, may_matter: Callable[[bytes, bytes], bool]) -> Iterator[Record]:
        """The records for whose entry and content, as JSON, `may_matter` holds. Nothing else is parsed.

        It is first asked about many records at once, so it must hold for any bytes around a match.
        """
        rows = self._connection.stream(f"{_RECORDS} ORDER BY position")
        while batch := list(islice(rows, _SIFTED_AT_ONCE)):
            entries = [row[2] for row in batch]
            contents = [
                _decompressed(row[0], row[5]) if row[4] and row[5] else row[5] or b"" for row in batch
            ]
            if may_matter(b"".join(entries), b"".join(contents)):
                yield from (
                    Record(*row)
                    for row, *both in zip(batch, entries, contents, strict=True)
                    if may_matter(*both)
                )

    def of_kind(self, pattern: str) -> Iterator[Record]:
        """The records whose kind matches a SQL LIKE pattern, in order. This scans the log."""
        rows = self._connection.stream(f"{_RECORDS} WHERE kind LIKE ? ORDER BY position", (pattern,))
        return (Record(*row) for row in rows)

    def of_task(self, task: str, *, outputs: bool = True) -> Iterator[Record]:
        """A task's records, in order of arrival. Without `outputs`, a `tool.returned` lacks its content."""
        query = f"{_RECORDS if outputs else _WITHOUT_OUTPUTS} WHERE task = ? ORDER BY number"
        return (Record(*row) for row in self._connection.execute(query, (task,)))

    def returns_of(self, task: str, number: int = 1) -> list[Record]:
        """A task's `tool.returned` entries from this number on, without content."""
        return self._without_content("task = ? AND number >= ? AND kind = 'tool.returned'", task, number)

    def results_of_children(self, task: str, start: int = 0) -> list[Record]:
        """The `result.returned` entries of a task's children from this position on, without content."""
        if not start:
            children = "task IN (SELECT id FROM task WHERE parent = ?)"
            return self._without_content(f"kind = 'result.returned' AND {children}", task)
        newest = "position >= ? AND (SELECT parent FROM task WHERE id = entry.task) = ?"
        return self._without_content(f"kind = 'result.returned' AND {newest}", start, task)

    def starts_of(self, task: str) -> list[Record]:
        """A task's `task.started` records, retracted ones included."""
        return list(self._where("task = ? AND kind = ?", task, "task.started"))

    def starts_from(self, position: int) -> Iterator[Record]:
        """All `task.started` records from this position on."""
        return self._where("position >= ? AND kind = ?", position, "task.started")

    def tasks_at(self, positions: Iterable[int]) -> dict[int, str]:
        found: dict[int, str] = {}
        for marks, some in _in_batches(sorted(set(positions))):
            query = f"SELECT position, task FROM entry WHERE position IN ({marks})"
            found.update(self._connection.execute(query, some))
        return found

    def outline(self, tasks: Iterable[str], *, in_full: Iterable[str] = ()) -> list[Record]:
        """The tasks' records without tool events, except the calls that another event names.

        That is all that an evidence chain needs. Tasks in `in_full` come with all their records.
        """
        outlined = "task = ? AND kind NOT LIKE 'tool.%' ORDER BY number"
        records = {record.id: record for task in tasks for record in self._where(outlined, task)}
        records |= {record.id: record for task in in_full for record in self.of_task(task)}
        return self.with_named_calls(records.values())

    def outline_from(self, task: str, number: int) -> list[Record]:
        """A task's entries from this number on, without content, and without its calls and their like."""
        return self._without_content(
            f"task = ? AND number >= ? AND {_IS_NO_WORK} ORDER BY number", task, number
        )

    def with_named_calls(self, given: Iterable[Record]) -> list[Record]:
        """The records, and the calls that they name."""
        records = {record.id: record for record in given}
        calls = {record.entry.get("call") for record in records.values()} - records.keys()
        first = [record for record in map(self.with_id, filter(None, calls)) if record]
        return [*records.values(), *first, *self._corrections_of(first, records.values())]

    def standing(self, tasks: Iterable[str], *kinds: str) -> list[Record]:
        """The tasks' entries of these kinds that were not retracted. Not for tool calls."""
        return [record for record in standing(self.outline(tasks)) if record.kind in kinds]

    def _corrections_of(self, events: list[Record], known: Iterable[Record]) -> Iterator[Record]:
        """The corrections of these events, found through the retractions among `known`."""
        ids = {record.id for record in events}
        for entry in (record.entry for record in known) if ids else ():
            if entry["kind"] == "event.retracted" and entry["event"] in ids and "edition" in entry:
                correction = self.with_id(correction_id(entry["task"], entry["event"], entry["edition"]))
                yield from [correction] if correction else []

    def neighbours(self, record: Record) -> tuple[int | None, int | None]:
        """The positions of the entries that its task got just before and after it."""
        number = self._value("SELECT number FROM entry WHERE position = ?", record.position)
        numbered = "SELECT position FROM entry WHERE task = ? AND number = ?"
        return self._value(numbered, record.task, number - 1), self._value(numbered, record.task, number + 1)

    def first_writer(self, task: str) -> str | None:
        return next((each.writer for each in self._without_content("task = ? AND number = 1", task)), None)

    def owner(self, task: str) -> str | None:
        """The token that a task belongs to, which is that of its first entry."""
        return token_of(self.first_writer(task) or "")

    def latest_first(self, task: str) -> Iterator[Record]:
        """A task's entries from the last to the first, without content. Few are read at a time."""
        for last in range(self.last_number(task), 0, -_SIFTED_AT_ONCE):
            page = "task = ? AND number > ? AND number <= ? ORDER BY number DESC"
            yield from self._without_content(page, task, last - _SIFTED_AT_ONCE, last)

    def last_number(self, task: str) -> int:
        return self._value("SELECT max(number) FROM entry WHERE task = ?", task) or 0

    def kinds_after(self, task: str, number: int) -> set[str]:
        return set(self._column("SELECT kind FROM entry WHERE task = ? AND number > ?", task, number))

    def parent(self, task: str) -> str | None:
        parent: str | None = self._value("SELECT parent FROM task WHERE id = ?", task)
        return parent

    def children(self, task: str) -> list[str]:
        return self._column("SELECT id FROM task WHERE parent = ?", task)

    def hidden_children(self, task: str) -> int:
        """How many of its children are in projects that this view leaves out."""
        return 0

    def parents(self) -> dict[str, str | None]:
        """Every task with its parent."""
        return dict(self._connection.execute("SELECT id, parent FROM task"))

    def children_of_all(self, tasks: Sequence[str]) -> Iterator[str]:
        for marks, some in _in_batches(tasks):
            yield from self._column(f"SELECT id FROM task WHERE parent IN ({marks})", *some)

    def ancestors(self, task: str) -> list[str]:
        """The tasks above this one, from its parent to the top."""
        found = {task: None}
        while (parent := self.parent(task)) and parent not in found:
            found[task := parent] = None
        return list(found)[1:]

    def top_of(self, task: str) -> str:
        return [task, *self.ancestors(task)][-1]

    def family(self, top: str) -> dict[str, int]:
        """A top task and all below it, each with the number of its entries."""
        return dict(sorted(self._connection.execute(_FAMILY, (top,)).fetchall()))

    def tasks_with_entries_from(self, position: int) -> list[str]:
        return self._column(
            "SELECT id FROM task WHERE id IN (SELECT task FROM entry WHERE position >= ?)", position
        )

    def subtree(self, task: str) -> list[str]:
        """The task and all below it, each parent before its children."""
        found = [task]
        for parent in found:
            found.extend(child for child in self.children(parent) if child != task)
        return found

    def tasks_beginning(self, name: str) -> dict[str, str | None]:
        """The tasks whose id or source id starts with `name`, as a map from id to source id."""
        return dict(self._connection.execute(_TASKS_BETWEEN, (name, name + _LAST_CHARACTER) * 2).fetchall())

    def cursor(self, log: str) -> cursors.ImportCursor | None:
        return cursors.cursor(self._connection, log)

    def imported_ids(self, log: str) -> cursors.ImportedIds:
        return cursors.event_ids(self._connection, log)

    def evidence(self, digest: str) -> bytes | None:
        if (data := self._value("SELECT data FROM evidence WHERE digest = ?", digest)) is None:
            return None
        try:
            content = zlib.decompress(data)
        except zlib.error:
            content = None
        if content is None or evidence_digest(content) != digest:
            raise DamagedLog(f"evidence {digest} is damaged: it does not match its digest")
        return content

    def evidence_state(self, digest: str) -> Literal["intact", "changed", "missing"]:
        try:
            return "missing" if self.evidence(digest) is None else "intact"
        except StorageError:
            return "changed"

    def _where(self, condition: str, *values: object) -> Iterator[Record]:
        return (Record(*row) for row in self._connection.execute(f"{_RECORDS} WHERE {condition}", values))

    def _without_content(self, condition: str, *values: object) -> list[Record]:
        return [
            Record(*row) for row in self._connection.execute(f"{_WITHOUT_CONTENT} WHERE {condition}", values)
        ]

    def _column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self._connection.execute(query, values)]

    def _value(self, query: str, *values: object) -> Any:
        """The value in the query's first row, or None if it has no rows."""
        row = self._connection.execute(query, values).fetchone()
        return row and row[0]


class ReadSnapshot(Snapshot):
    """A snapshot that no append changes, so that it can remember the top of each task that it has passed."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._tops: dict[str, str] = {}

    def top_of(self, task: str) -> str:
        passed = {task: None}
        while task not in self._tops and (parent := self.parent(task)) and parent not in passed:
            passed[task := parent] = None
        top = self._tops.get(task, task)
        self._tops.update(dict.fromkeys(passed, top))
        return top


def _decompressed(position: int, data: bytes) -> bytes:
    try:
        return zlib.decompress(data)
    except zlib.error:
        raise DamagedLog(f"entry {position} is damaged: its content cannot be decompressed") from None


def _in_batches(values: Sequence[object]) -> Iterator[tuple[str, Sequence[object]]]:
    """As many values at a time as one query takes, each time with their placeholders."""
    for start in range(0, len(values), _IDS_PER_QUERY):
        some = values[start : start + _IDS_PER_QUERY]
        yield ", ".join("?" * len(some)), some


def evidence_digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"
