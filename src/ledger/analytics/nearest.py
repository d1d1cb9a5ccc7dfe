"""Finds out why a scope has no task: which filters match none, and which values come nearest."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from functools import partial

from ledger.chain.engine import Engine
from ledger.chain.scope import Scope
from ledger.entry_fields import from_microseconds
from ledger.paths import with_slashes
from ledger.readmodel.model import ReadModel, read_under_any_policy
from ledger.store import Log

_COLUMNS = {"runtime": ["runtime"], "agent": ["agent", "role"], "project": ["project"], "person": ["person"]}
_AT_WORK = "SELECT count(*), min(active_from), max(active_at) FROM scope JOIN tasks USING (task)"
_COMPARED_CHARACTERS = 200


@dataclass(frozen=True)
class UnmatchedFilter:
    """A filter that matches no task of the ledger, even by itself."""

    name: str
    value: str
    known: list[str]
    """The values that tasks have, the nearest first."""


@dataclass(frozen=True)
class EmptyScope:
    """Why a scope has no task. With neither reason, each filter matches some, but none passes them all."""

    unmatched: list[UnmatchedFilter]
    at_work: tuple[datetime, datetime] | None = None
    """If only the period leaves them out: from when to when the tasks were at work."""


def why_empty(log: Log, engine: Engine, scope: Scope, *, below_agent: bool = False) -> EmptyScope | None:
    """Why no task is in the scope. None if some are, or if the ledger has none at all."""
    return read_under_any_policy(log, engine, partial(_why_empty, scope=scope, below_agent=below_agent))


def nearest_first(value: str, known: Iterable[str]) -> list[str]:
    """The known names or paths, ordered by their likeness to a mistyped one."""
    typed = _comparable(value)

    def likeness(each: str) -> tuple[int, float]:
        other = _comparable(each)
        # A folder inside a project means that project, however little else the two paths share.
        around = len(other) * f"{typed}/".startswith(f"{other}/")
        parts = other.split("/")
        tail = "/".join(parts[-typed.count("/") - 1 :])
        return around, max(SequenceMatcher(None, typed, text).ratio() for text in {tail, *parts})

    return sorted(sorted(set(known)), key=likeness, reverse=True)


def _why_empty(model: ReadModel, scope: Scope, below_agent: bool) -> EmptyScope | None:
    model.refresh()
    model.fill_scope(scope, below_agent=below_agent)
    if model.rows("SELECT 1 FROM scope WHERE active LIMIT 1") or not model.rows(
        "SELECT 1 FROM tasks LIMIT 1"
    ):
        return None
    tasks, first, last = model.rows(_AT_WORK)[0]
    if tasks and (start := from_microseconds(first)) and (end := from_microseconds(last)):
        return EmptyScope([], (start, end))
    given = {name: value for name in _COLUMNS if (value := getattr(scope, name)) is not None}
    return EmptyScope([each for name, value in given.items() if (each := _unmatched(model, name, value))])


def _unmatched(model: ReadModel, name: str, value: str) -> UnmatchedFilter | None:
    model.fill_scope(Scope(**{name: value}))  # type: ignore[arg-type]
    if model.rows("SELECT 1 FROM scope LIMIT 1"):
        return None
    known = model.column(" UNION ".join(f"SELECT DISTINCT {column} FROM tasks" for column in _COLUMNS[name]))
    return UnmatchedFilter(name, value, nearest_first(value, filter(None, known)))


def _comparable(text: str) -> str:
    return with_slashes(text[-_COMPARED_CHARACTERS:]).lower().rstrip("/")
