"""Finds the task from a phrase in its instructions, calls or answers."""

from bisect import bisect
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.entry_fields import time_in, to_microseconds
from ledger.errors import InvalidQuery
from ledger.readmodel.model import ReadModel, in_period, read
from ledger.readmodel.passages import folded, places_with, texts_of
from ledger.store import Log, Record
from ledger.text import escape_surrogates

_Where = Literal["instructions", "call", "answer"]
_WHERE: dict[str, _Where] = {
    "task.revised": "instructions",
    "tool.called": "call",
    "result.returned": "answer",
}
_SHOWN_BEFORE, _SHOWN_AFTER = 30, 80


@dataclass(frozen=True, kw_only=True)
class Hit:
    """An entry that contains the text, with the passage around it."""

    task: str
    agent: str | None
    found_in: _Where
    tool: str | None
    position: int
    time: datetime | None
    snippet: str


@dataclass(frozen=True)
class Search:
    """The result of a search."""

    total: int
    hits: list[Hit]
    """The newest, up to the limit."""


def search(log: Log, engine: Engine, scope: Scope, text: str, limit: int | None = None) -> Search:
    """Find the entries that hold the text, in any case. Each comes once, with its first passage that does."""
    if not text:
        raise InvalidQuery("give some text to search for")
    return read(log, engine, partial(_search, scope=scope, text=text, limit=limit))


def _search(model: ReadModel, scope: Scope, text: str, limit: int | None) -> Search:
    model.refresh()
    model.fill_scope(scope)
    period = to_microseconds(scope.since), to_microseconds(scope.until)
    places = [place for place in places_with(model, [text], "scope") if in_period(place.time, *period)]
    newest = sorted(places, key=lambda place: (-place.time, place.task, -place.step))[:limit]
    with model.log.snapshot() as log:
        records = log.at_each(place.position for place in newest)
    hits = [
        Hit(
            task=task,
            agent=model.column("SELECT agent FROM tasks WHERE task = ?", task)[0],
            found_in=_WHERE[(record := records.pop(position)).kind],
            tool=record.entry.get("tool"),
            position=position,
            time=time_in(record.entry),
            snippet=_snippet(record, folded(text)),
        )
        for task, position, *_ in newest
    ]
    return Search(len(places), hits)


def _snippet(record: Record, wanted: str) -> str:
    """The match with some words around it. There is none if another host has just erased the entry."""
    text = escape_surrogates(next((text for text in texts_of(record) if wanted in folded(text)), ""))
    # Folding can make one character several.
    start = bisect(range(len(text)), folded(text).find(wanted), key=lambda end: len(folded(text[: end + 1])))
    first, end = max(start - _SHOWN_BEFORE, 0), start + len(wanted) + _SHOWN_AFTER
    return "…" * (first > 0) + text[first:end] + "…" * (end < len(text))
