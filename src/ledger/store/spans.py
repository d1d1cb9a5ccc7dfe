"""The spans that have arrived, and the content of those that wait for an ancestor."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ledger.store.connections import Connection

_SPAN = "span_id, parent_id, role, started, ended, marks"
_PENDING = "trace_id, span_id, version, writer, received, outline, facts, content"
_THE_SPAN = "trace_id = ? AND span_id = ?"
# Rows are only added. One that amends another has its span id with a further byte, and the highest stands.
_ID_BYTES = 8
_ROOTS_WITHOUT_WORK = """
    SELECT marks, ended, trace_id, (SELECT count(*) FROM span AS member WHERE member.trace_id = span.trace_id)
    FROM span
    WHERE role IN ('other', 'workflow') AND marks LIKE ? AND NOT EXISTS (
        SELECT 1 FROM span AS member
        WHERE member.trace_id = span.trace_id AND member.role IN ('agent', 'tool', 'model', 'a2a')
    )
"""
_TRACES = """
    SELECT trace_id, count(DISTINCT span_id), max(received) FROM pending GROUP BY trace_id ORDER BY 3
"""


class Resolved(NamedTuple):
    """A row of `span`: the structure of a span that has been turned into events."""

    span: bytes
    parent: bytes | None
    role: str
    started: int
    ended: int
    marks: str | None


class Waiting(NamedTuple):
    """A row of `pending`: a span that waits for an ancestor."""

    trace: str
    span: str
    version: int
    """0, unless the span came again with other content."""
    writer: str
    received: str
    outline: str
    facts: str
    content: str | None
    """JSON, like the two before it. None once it is erased."""

    @property
    def parsed_content(self) -> dict[str, Any]:
        return dict(json.loads(self.content or "{}"))


class Spans:
    """Reads and writes the tables of resolved and waiting spans, within a snapshot or a transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def resolved(self, trace: str) -> list[Resolved]:
        latest = {row.span[:_ID_BYTES]: row for row in self._rows(trace)}
        return [row if row.span == span else row._replace(span=span) for span, row in latest.items()]

    def tasks_in(self, trace: str, *, ever: bool = True) -> set[str]:
        """The tasks that a trace's spans began. With `ever`, also those of a reading that was amended."""
        rows = self._rows(trace) if ever else self.resolved(trace)
        marks = (json.loads(span.marks or "{}") for span in rows)
        return {each["task"] for each in marks if "task" in each}

    def count_by_role(self) -> dict[str, int]:
        query = f"SELECT role, count(*) FROM span WHERE length(span_id) = {_ID_BYTES} GROUP BY role"
        return dict(self._connection.execute(query).fetchall())

    def traces_without_work(self) -> Iterable[tuple[dict[str, Any], int, int]]:
        """For each trace with no agent, tool or model call: its root's marks and end, and its size."""
        rows = self._connection.stream(_ROOTS_WITHOUT_WORK, ['%"scope"%'])
        return {bytes(trace): (json.loads(marks), end, spans) for marks, end, trace, spans in rows}.values()

    def waiting(self) -> Iterator[Waiting]:
        rows = self._connection.stream(f"SELECT {_PENDING} FROM pending ORDER BY received")
        return (Waiting(*row) for row in rows)

    def waiting_traces(self) -> list[tuple[str, int, str]]:
        """The traces with waiting spans: id, number of spans, and when the last one arrived."""
        return self._connection.execute(_TRACES).fetchall()

    def waiting_outlines(self, trace: str) -> dict[str, dict[str, Any]]:
        """The outline of each waiting span's first version, by span id."""
        query = "SELECT outline FROM pending WHERE trace_id = ? ORDER BY version DESC"
        outlines = (json.loads(outline) for (outline,) in self._connection.execute(query, [trace]))
        return {outline["span"]: outline for outline in outlines}

    def has_emptied(self, trace: str) -> bool:
        """Whether a span of the trace waits whose content was erased."""
        query = "SELECT 1 FROM pending WHERE trace_id = ? AND content IS NULL"
        return self._connection.execute(query, [trace]).fetchone() is not None

    def versions(self, trace: str, span: str) -> list[Waiting]:
        query = f"SELECT {_PENDING} FROM pending WHERE {_THE_SPAN} ORDER BY version"
        return [Waiting(*row) for row in self._connection.execute(query, (trace, span))]

    def add(self, trace: str, spans: Iterable[Resolved]) -> None:
        key = bytes.fromhex(trace)
        insert = f"INSERT INTO span (trace_id, {_SPAN}) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        self._connection.executemany(insert, [(key, *span) for span in spans])

    def amend(self, trace: str, spans: Iterable[Resolved], version: int) -> None:
        """Add rows that stand in the place of the spans' own, and of those with a lower version."""
        self.add(trace, (span._replace(span=span.span + bytes([version])) for span in spans))

    def hold(self, span: Waiting) -> None:
        self._connection.execute(f"INSERT INTO pending ({_PENDING}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", span)

    def release(self, trace: str, span: str) -> None:
        self._connection.execute(f"DELETE FROM pending WHERE {_THE_SPAN}", (trace, span))

    def empty(self, trace: str, span: str) -> bool:
        """Erase a waiting span's content. False if the span no longer waits."""
        update = f"UPDATE pending SET content = NULL WHERE {_THE_SPAN}"
        return self._connection.execute(update, (trace, span)).rowcount > 0

    def _rows(self, trace: str) -> list[Resolved]:
        query = f"SELECT {_SPAN} FROM span WHERE trace_id = ? ORDER BY span_id"
        return [Resolved(*row) for row in self._connection.execute(query, [bytes.fromhex(trace)])]
