"""The spans that have arrived, and the content of those that wait for an ancestor."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, delete, insert, update
from sqlmodel import col, func, select

from ledger.store.connections import Connection
from ledger.store.schema import sql
from ledger.store.tables import Pending, Span

_SPANS: Select[*tuple[Any, ...]] = Select(*list(Span.metadata.tables["span"].columns)[1:])
_PENDING: Select[*tuple[Any, ...]] = Select(*Pending.metadata.tables["pending"].columns)
_IN_TRACE = col(Pending.trace_id) == bindparam("trace")
_THE_SPAN = (_IN_TRACE, col(Pending.span_id) == bindparam("span"))

_OF_TRACE = sql(_SPANS.where(col(Span.trace_id) == bindparam("trace")))
_ADD = sql(insert(Span))
_BY_ROLE = sql(select(Span.role, func.count()).group_by(col(Span.role)))
_HOLD = sql(insert(Pending))
_ALL_WAITING = sql(_PENDING.order_by(col(Pending.received)))
_VERSIONS = sql(_PENDING.where(*_THE_SPAN).order_by(col(Pending.version)))
_OUTLINES = sql(select(Pending.outline).where(_IN_TRACE).order_by(col(Pending.version).desc()))
_EMPTIED = sql(select(Pending.span_id).where(_IN_TRACE, col(Pending.content).is_(None)))
_RELEASE = sql(delete(Pending).where(*_THE_SPAN))
_EMPTY = sql(update(Pending).values(content=bindparam("nothing")).where(*_THE_SPAN))
_TRACES = sql(
    select(Pending.trace_id, func.count(col(Pending.span_id).distinct()), func.max(Pending.received))
    .group_by(col(Pending.trace_id))
    .order_by(func.max(Pending.received))
)


class Resolved(NamedTuple):
    span: bytes
    parent: bytes | None
    role: str
    started: int
    ended: int
    marks: str | None


class Waiting(NamedTuple):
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
    def said(self) -> dict[str, Any]:
        return dict(json.loads(self.content or "{}"))


class Spans:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._execute = connection.execute

    def resolved(self, trace: str) -> list[Resolved]:
        return [Resolved(*row) for row in self._execute(_OF_TRACE, (bytes.fromhex(trace),))]

    def tasks_in(self, trace: str) -> set[str]:
        marks = (json.loads(span.marks or "{}") for span in self.resolved(trace))
        return {each["task"] for each in marks if "task" in each}

    def count_by_role(self) -> dict[str, int]:
        return dict(self._execute(_BY_ROLE).fetchall())

    def waiting(self) -> Iterator[Waiting]:
        return (Waiting(*row) for row in self._connection.stream(_ALL_WAITING))

    def waiting_traces(self) -> list[tuple[str, int, str]]:
        """Each with its number of spans, and when the last of them came."""
        return self._execute(_TRACES).fetchall()

    def waiting_outlines(self, trace: str) -> dict[str, dict[str, Any]]:
        """By span, each from its first version."""
        outlines = (json.loads(outline) for (outline,) in self._execute(_OUTLINES, (trace,)))
        return {outline["span"]: outline for outline in outlines}

    def has_emptied(self, trace: str) -> bool:
        """Whether a span of the trace waits whose content was erased."""
        return self._execute(_EMPTIED, (trace,)).fetchone() is not None

    def versions(self, trace: str, span: str) -> list[Waiting]:
        return [Waiting(*row) for row in self._execute(_VERSIONS, (trace, span))]

    def add(self, trace: str, spans: Iterable[Resolved]) -> None:
        key = bytes.fromhex(trace)
        self._connection.executemany(_ADD, [(key, *span) for span in spans])

    def hold(self, span: Waiting) -> None:
        self._execute(_HOLD, span)

    def release(self, trace: str, span: str) -> None:
        self._execute(_RELEASE, (trace, span))

    def empty(self, trace: str, span: str) -> bool:
        """False if the span no longer waits."""
        return self._execute(_EMPTY, (None, trace, span)).rowcount > 0
