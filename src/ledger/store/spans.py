"""The spans that have arrived, and the content of those that wait for an ancestor."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, delete, insert, null, update
from sqlmodel import col, func, select

from ledger.store.connections import Connection
from ledger.store.schema import Statement, sql
from ledger.store.tables import Pending, Span

_SPANS: Select[*tuple[Any, ...]] = Select(*list(Span.metadata.tables["span"].columns)[1:])
_PENDING: Select[*tuple[Any, ...]] = Select(*Pending.metadata.tables["pending"].columns)
_IN_TRACE = col(Pending.trace_id) == bindparam("trace")
_THE_SPAN = (_IN_TRACE, col(Pending.span_id) == bindparam("span"))

_OF_TRACE = Statement(_SPANS.where(col(Span.trace_id) == bindparam("trace")))
_ADD = sql(insert(Span))
_BY_ROLE = Statement(select(Span.role, func.count()).group_by(col(Span.role)))
_HOLD = sql(insert(Pending))
_ALL_WAITING = Statement(_PENDING.order_by(col(Pending.received)))
_VERSIONS = Statement(_PENDING.where(*_THE_SPAN).order_by(col(Pending.version)))
_OUTLINES = Statement(select(Pending.outline).where(_IN_TRACE).order_by(col(Pending.version).desc()))
_EMPTIED = Statement(select(Pending.span_id).where(_IN_TRACE, col(Pending.content).is_(None)))
_RELEASE = Statement(delete(Pending).where(*_THE_SPAN))
_EMPTY = Statement(update(Pending).values(content=null()).where(*_THE_SPAN))
_TRACES = Statement(
    select(Pending.trace_id, func.count(col(Pending.span_id).distinct()), func.max(Pending.received))
    .group_by(col(Pending.trace_id))
    .order_by(func.max(Pending.received))
)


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
        return [Resolved(*row) for row in _OF_TRACE.run(self._connection, trace=bytes.fromhex(trace))]

    def tasks_in(self, trace: str) -> set[str]:
        marks = (json.loads(span.marks or "{}") for span in self.resolved(trace))
        return {each["task"] for each in marks if "task" in each}

    def count_by_role(self) -> dict[str, int]:
        return dict(_BY_ROLE.run(self._connection).fetchall())

    def waiting(self) -> Iterator[Waiting]:
        return (Waiting(*row) for row in _ALL_WAITING.stream(self._connection))

    def waiting_traces(self) -> list[tuple[str, int, str]]:
        """The traces with waiting spans: id, number of spans, and when the last one arrived."""
        return _TRACES.run(self._connection).fetchall()

    def waiting_outlines(self, trace: str) -> dict[str, dict[str, Any]]:
        """The outline of each waiting span's first version, by span id."""
        outlines = (json.loads(outline) for (outline,) in _OUTLINES.run(self._connection, trace=trace))
        return {outline["span"]: outline for outline in outlines}

    def has_emptied(self, trace: str) -> bool:
        """Whether a span of the trace waits whose content was erased."""
        return _EMPTIED.run(self._connection, trace=trace).fetchone() is not None

    def versions(self, trace: str, span: str) -> list[Waiting]:
        return [Waiting(*row) for row in _VERSIONS.run(self._connection, trace=trace, span=span)]

    def add(self, trace: str, spans: Iterable[Resolved]) -> None:
        key = bytes.fromhex(trace)
        self._connection.executemany(_ADD, [(key, *span) for span in spans])

    def hold(self, span: Waiting) -> None:
        self._connection.execute(_HOLD, span)

    def release(self, trace: str, span: str) -> None:
        _RELEASE.run(self._connection, trace=trace, span=span)

    def empty(self, trace: str, span: str) -> bool:
        """Erase a waiting span's content. False if the span no longer waits."""
        return _EMPTY.run(self._connection, trace=trace, span=span).rowcount > 0
