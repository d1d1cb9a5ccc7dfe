"""Finds the task from a phrase in its instructions, definition, calls, their outputs, or its answers."""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.entry_fields import time_in, to_microseconds
from ledger.errors import InvalidQuery
from ledger.readmodel.database import AMONG, among
from ledger.readmodel.model import ReadModel, read
from ledger.readmodel.passages import folded
from ledger.readmodel.search_texts import (
    Match,
    Where,
    as_phrase,
    comparable,
    literal_matches,
    matches,
    texts_of,
)
from ledger.store import Log, Record, Snapshot
from ledger.text import escape_surrogates

_SHOWN_BEFORE, _SHOWN_AFTER = 30, 80
_WINDOW = 1000
_HITS_AT_ONCE = 256


@dataclass(frozen=True, kw_only=True)
class Hit:
    """An entry that contains the text, with the passage around it."""

    task: str
    agent: str | None
    found_in: Where
    tool: str | None
    """Of a call or an output."""
    position: int
    time: datetime | None
    snippet: str


@dataclass(frozen=True)
class Search:
    """The result of a search."""

    total: int
    hits: list[Hit]
    """The newest, up to the limit."""
    totals: dict[Where, int] = field(default_factory=dict)
    """All hits by where they were found, the most frequent first."""
    outside_period: int = 0
    """How many more entries have the text, but lie outside the period."""


def search(
    log: Log,
    engine: Engine,
    scope: Scope,
    text: str,
    limit: int | None = None,
    *,
    within: Collection[str] = (),
    one_per_task: bool = False,
) -> Search:
    """Find the entries that hold the text. Each comes once, with its first passage that does.

    Case, quotation marks and line breaks are ignored, unless the text is only quotation marks.
    A period keeps the entries from it, and those without a time whose task was at work in it.
    `within` has the values of `found_in` to keep.
    With `one_per_task`, `hits` has only the newest of each task.
    """
    if not (phrase := as_phrase(text) or folded(text.strip())):
        raise InvalidQuery("give some text to search for")

    def ask(model: ReadModel) -> Search:
        at_any_time = _newest_first(model, scope, phrase, within)
        found = _in_period(model, scope, at_any_time)
        totals = Counter(match.where for match in found)
        newest = {match.task: match for match in reversed(found)}
        shown = [match for match in found if newest[match.task] is match] if one_per_task else found
        hits = list(_hits(model, shown[:limit], phrase))
        return Search(len(found), hits, dict(totals.most_common()), len(at_any_time) - len(found))

    return read(log, engine, ask)


def _newest_first(model: ReadModel, scope: Scope, phrase: str, within: Collection[str]) -> list[Match]:
    model.refresh()
    model.fill_scope(scope)
    found = [
        match
        for match in (literal_matches if _is_only_marks(phrase) else matches)(model, phrase)
        if not within or match.where in within
    ]
    undated = among({match.task for match in found if match.time is None})
    last_work = dict(
        map(tuple, model.rows(f"SELECT task, active_at FROM tasks WHERE task IN {AMONG}", undated))
    )
    return sorted(
        found,
        key=lambda match: (-(match.time or last_work.get(match.task) or 0), match.task, -match.position),
    )


def _in_period(model: ReadModel, scope: Scope, found: list[Match]) -> list[Match]:
    """As the macro `counts_in_period` decides."""
    since, until = to_microseconds(scope.since), to_microseconds(scope.until)
    active = set(model.column("SELECT task FROM scope WHERE active"))

    def counts(match: Match) -> bool:
        if match.time is None:
            return match.task in active
        return (since is None or match.time >= since) and (until is None or match.time < until)

    return list(filter(counts, found))


def _hits(model: ReadModel, found: list[Match], phrase: str) -> Iterator[Hit]:
    for start in range(0, len(found), _HITS_AT_ONCE):
        some = found[start : start + _HITS_AT_ONCE]
        with model.log.snapshot() as log:
            records = log.at_each(match.position for match in some)
            for task, position, _, where in some:
                record = records.pop(position)
                yield Hit(
                    task=task,
                    agent=model.column("SELECT agent FROM tasks WHERE task = ?", task)[0],
                    found_in=where,
                    tool=_tool(log, record),
                    position=position,
                    time=time_in(record.entry),
                    snippet=_snippet(texts_of(log, record), phrase, is_call=where == "call"),
                )


def _tool(log: Snapshot, record: Record) -> str | None:
    call = log.with_id(record.entry["call"]) if record.kind == "tool.returned" else record
    return call.entry.get("tool") if call else None


def _snippet(texts: list[str], phrase: str, *, is_call: bool) -> str:
    """The match with some words around it. There is none if another host has just erased the entry."""
    number = next((number for number, text in enumerate(texts) if _has(text, phrase)), None)
    if number is None:
        return ""
    text = texts[number]
    if is_call and number == len(texts) - 1:  # The tool's name alone would not tell one call from the next.
        text = " ".join([text, *dict.fromkeys(texts[:-1])])
    text = escape_surrogates(text)
    start, end = _span(text, phrase)
    first, end = max(start - _SHOWN_BEFORE, 0), end + _SHOWN_AFTER
    return "…" * (first > 0) + text[first:end] + "…" * (end < len(text))


def _has(text: str, phrase: str) -> bool:
    return phrase in (text if _is_only_marks(phrase) else f" {comparable(text)} ")


def _is_only_marks(phrase: str) -> bool:
    return not as_phrase(phrase)


def _span(text: str, phrase: str) -> tuple[int, int]:
    """Where the phrase begins and ends in the text as it was recorded."""
    if _is_only_marks(phrase):
        return text.find(phrase), text.find(phrase) + len(phrase)
    step = max(_WINDOW, 2 * len(phrase))
    windows = ((start, text[start : start + 2 * step]) for start in range(0, len(text), step))
    offset, window = next((each for each in windows if _has(each[1], phrase)), (0, text))

    def recorded_index(index: int) -> int:
        return offset + bisect(range(len(window)), index, key=lambda end: len(comparable(window[: end + 1])))

    start = f" {comparable(window)} ".find(phrase) + phrase.startswith(" ") - 1
    return recorded_index(start), recorded_index(start + len(phrase.strip()) - 1) + 1
