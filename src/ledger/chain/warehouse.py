"""The views as tables, in a DuckDB that can read the cache and touch no other file."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import duckdb

from ledger.chain import duck, segments
from ledger.chain.event_rows import insert_events
from ledger.chain.queries import in_dependency_order, query
from ledger.chain.scope import Scope, resolved
from ledger.config import chatter
from ledger.config.policy import Policy
from ledger.errors import InvalidQuery, LedgerError, StorageError
from ledger.store import Log, Record
from ledger.text import escape_surrogates

# These can have a row for nearly every entry, so they stay views. The rest become tables.
_LARGE_VIEWS = {"timeline", "tool_calls", "unjudged"}
_MAX_THREADS = 4  # Each takes memory of its own.
_MAX_ATTEMPTS = 5
# A missing file can surface as any of these, such as the error of the rule that read it.
_READ_ERRORS = (duckdb.Error, LedgerError)

P = ParamSpec("P")
T = TypeVar("T")


class Views:
    """A DuckDB database with the views over some events. Its table `scope` lists the tasks asked about."""

    def __init__(
        self, load_events: Callable[[duck.Connection], object], policy: Policy, scope: Scope
    ) -> None:
        self.scope, self.policy = scope, policy
        self.connection = duck.connect(threads=min(_MAX_THREADS, os.cpu_count() or 1))
        with _cache_errors():
            load_events(self.connection)
            self.connection.execute("SET enable_external_access = false")
            self.connection.execute("SET TimeZone = 'UTC'")
            self._load_policy()
            for view in in_dependency_order("views"):
                self.define(view, f"views/{view}", stored=view not in _LARGE_VIEWS)
            self.fill_scope(below_agent=False)
        self.connection.execute("SET lock_configuration = true")

    @staticmethod
    def over(records: Iterable[Record], policy: Policy) -> "Views":
        return Views(partial(insert_events, records=records), policy, Scope())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def define(
        self, name: str, file: str, parameters: Mapping[str, object] | None = None, *, stored: bool = True
    ) -> None:
        duck.execute(
            self.connection,
            f"CREATE {'TABLE' if stored else 'VIEW'} {name} AS {query(file)}",
            parameters,
        )

    def fill_scope(self, *, below_agent: bool) -> None:
        """Rebuild `scope`. With `below_agent`, the agent filter also keeps the agent's descendants."""
        self.connection.execute("DROP TABLE IF EXISTS scope")
        self.define("scope", "questions/scope", asdict(self.scope) | {"below_agent": below_agent})

    def rows(self, statement: str, parameters: Mapping[str, object] | None = None) -> list[duck.Row]:
        with _cache_errors():
            return duck.rows(self.connection, statement, parameters)

    def _load_policy(self) -> None:
        variables = {
            "continuation": self.policy.continuation_pattern or self.policy.chatter.pattern,
            "own_continuations": self.policy.continuations is not None,
            "chatter_max_characters": chatter.MAX_CHARACTERS,
            "chatter_ignored": chatter.IGNORED,
            "require_human_verdict": self.policy.require_human_verdict,
            "tool_policy": self.policy.tool_table() or None,
        }
        for name, value in variables.items():
            self.connection.execute(f"SET VARIABLE {name} = ?", [value])
        duck.execute(self.connection, query("schema/policy"), dict(self.policy.limits))


class Warehouse(Views):
    """The views over the whole log, as it stood when they were loaded.

    They read the cache's files, which an erasure deletes. Mark what reads them with `retried_after_erasure`.
    """

    def __init__(
        self, log: Log, scope: Scope | None = None, policy: Policy | None = None, **settings: object
    ) -> None:
        """Load the log and define the views. `settings` are passed to DuckDB's SET."""
        self.log, self._settings = log, settings
        self._given = scope or Scope(), policy or Policy()
        self._is_loaded = self._is_answering = False
        self.answer(lambda: None)

    def __exit__(self, _: object = None, error: object = None, *__: object) -> None:
        super().__exit__()
        if isinstance(error, _READ_ERRORS) and self._has_lost_files():
            raise _interrupted() from None

    def answer(self, question: Callable[[], T]) -> T:
        """Ask a question. If something is erased meanwhile, load the log anew and ask it again.

        That also holds if it succeeds, since it may quote what was erased, or take erased evidence for lost.
        """
        if self._is_answering:  # The outer question starts over, with all that it has defined.
            return question()
        self._is_answering = True
        try:
            for _ in range(_MAX_ATTEMPTS):
                try:
                    self._is_loaded = self._is_loaded or self._load()
                    answer = question()
                    if _erasures(self.log) == self._erasures:
                        return answer
                except _READ_ERRORS:
                    if not self._has_lost_files() and _erasures(self.log) == self._erasures:
                        raise
                if hasattr(self, "connection"):
                    self.connection.close()
                self._is_loaded = False
        finally:
            self._is_answering = False
        raise _interrupted()

    def _has_lost_files(self) -> bool:
        """Whether a segment was deleted, even if another reader has written it again since."""
        return any(not was or _identity(file) != was for file, was in self._files.items())

    def _load(self) -> bool:
        scope, policy = self._given
        self._files: dict[Path, object] = {}
        self._erasures = _erasures(self.log)
        with self.log.snapshot() as snapshot:
            scope = resolved(scope, snapshot)
            self.size_at_start = snapshot.frontier().size
        super().__init__(self._load_events, policy, scope)
        return True

    def _load_events(self, connection: duck.Connection) -> None:
        for name, value in self._settings.items():
            connection.execute(f"SET {name} = ?", [value])
        files = segments.load(self.log.whole, connection)
        if patterns := [segments.pattern_for(file) for file in files]:
            connection.execute("ALTER TABLE events RENAME TO newest_events")
            self._files = {file: _identity(file) for file in files}
            cached = connection.read_parquet(patterns, hive_partitioning=False)
            cached.union(connection.table("newest_events")).create_view("events")
            connection.execute("SET allowed_paths = ?", [[*patterns, *map(str, files)]])
        if self.log.tasks is not None:
            _confine(connection, self.log.tasks)


def _confine(connection: duck.Connection, tasks: Iterable[str]) -> None:
    """Leave only these tasks' entries in `events`, from which all else is made."""
    kept = "FROM events WHERE task IN (SELECT unnest(string_split(?, ' ')))"  # No id has a space.
    connection.execute(f"CREATE TABLE confined_events AS {kept}", [" ".join(tasks)])
    connection.execute("CREATE TEMP VIEW events AS FROM confined_events")


def only_select(connection: duck.Connection, sql: str) -> str:
    """Check that a user's SQL is a single SELECT, and return it without its semicolon."""
    with translating_query_errors():
        statements = connection.extract_statements(escape_surrogates(sql))
    kinds = [statement.type.name for statement in statements]
    # To learn a pivot's columns, DuckDB would first run a statement of its own.
    if kinds == ["MULTI"] and re.search(r"(?i)\bpivot(_wider)?\b", sql):
        raise InvalidQuery("a PIVOT must list its values, as in ON runtime IN ('codex', 'vibe')")
    if kinds != ["SELECT"]:
        raise InvalidQuery("give exactly one SELECT statement; the log cannot be changed")
    # It is going to be wrapped in other SQL, where its semicolon would be an error.
    text = statements[0].query.encode()
    end = next(
        (start for start, _ in duckdb.tokenize(text.decode()) if text[start : start + 1] == b";"), None
    )
    return text[:end].decode() + "\n"


def retried_after_erasure(
    question: Callable[Concatenate[Warehouse, P], T],
) -> Callable[Concatenate[Warehouse, P], T]:
    """Makes a function of a warehouse start over if something is erased while it runs."""

    @wraps(question)
    def ask(warehouse: Warehouse, /, *arguments: P.args, **options: P.kwargs) -> T:
        return warehouse.answer(partial(question, warehouse, *arguments, **options))

    return ask


def _erasures(log: Log) -> int:
    with log.snapshot() as snapshot:
        return snapshot.erasures()


def _identity(file: Path) -> tuple[int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


def _interrupted() -> StorageError:
    return StorageError("an erasure, or the deletion of the cache, interrupted the reading. Run it again.")


@contextmanager
def translating_query_errors() -> Iterator[None]:
    """Turn DuckDB's errors about a user's SQL into InvalidQuery."""
    try:
        yield
    except duckdb.Error as error:
        raise InvalidQuery(str(error)) from None


@contextmanager
def _cache_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.IOException as error:
        raise StorageError(f"cannot read the cache: {error}") from None
