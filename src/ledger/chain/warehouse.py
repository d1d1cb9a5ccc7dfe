"""The views over the whole log, in a DuckDB that can read the cache and touch no other file."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Self

import duckdb

from ledger.chain import cache, duck
from ledger.chain.names import find_task
from ledger.chain.queries import in_dependency_order, query
from ledger.config import chatter
from ledger.config.policy import Policy
from ledger.errors import InvalidQuery, StorageError
from ledger.store import Log
from ledger.text import escape_surrogates

# These can have a row for nearly every entry, so they stay views. The rest become tables.
_LARGE_VIEWS = {"timeline", "tool_calls", "unjudged"}
_MAX_THREADS = 4  # Each takes memory of its own.


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What a question is about. All given conditions must hold, as in queries/questions/scope.sql."""

    task: str | None = None
    """With all tasks below it."""
    since: datetime | None = None
    until: datetime | None = None
    runtime: str | None = None
    agent: str | None = None
    project: str | None = None
    person: str | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since.timestamp() >= self.until.timestamp():
            since, until = (moment.isoformat(timespec="seconds") for moment in (self.since, self.until))
            raise InvalidQuery(f"the period is empty: since ({since}) must come before until ({until})")


class Warehouse:
    """A DuckDB database with the views over the log as it stood when this was made.

    Its table `scope` lists the tasks that were asked about.
    """

    def __init__(
        self, log: Log, scope: Scope | None = None, policy: Policy | None = None, **settings: object
    ) -> None:
        """Load the log and define the views. `settings` are passed to DuckDB's SET."""
        self.log, self.scope, self.policy = log, scope or Scope(), policy or Policy()
        if self.scope.task is not None:
            with log.snapshot() as snapshot:
                self.scope = replace(self.scope, task=find_task(snapshot, self.scope.task))
        self.connection = duck.connect(threads=min(_MAX_THREADS, os.cpu_count() or 1))
        for name, value in settings.items():
            self.connection.execute(f"SET {name} = ?", [value])
        with _cache_errors():
            self._load_events()
            self._load_policy()
            for view in in_dependency_order("views"):
                self.define(view, f"views/{view}", stored=view not in _LARGE_VIEWS)
            self.fill_scope(below_agent=False)
        self.connection.execute("SET lock_configuration = true")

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

    def only_select(self, sql: str) -> str:
        """Check that a user's SQL is a single SELECT, and return it without its semicolon."""
        with translating_query_errors():
            statements = self.connection.extract_statements(escape_surrogates(sql))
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

    def _load_events(self) -> None:
        segments = cache.load(self.log, self.connection)
        if patterns := [cache.pattern_for(segment) for segment in segments]:
            self.connection.execute("ALTER TABLE events RENAME TO newest_events")
            cached = self.connection.read_parquet(patterns, hive_partitioning=False)
            cached.union(self.connection.table("newest_events")).create_view("events")
            self.connection.execute("SET allowed_paths = ?", [[*patterns, *map(str, segments)]])
        self.connection.execute("SET enable_external_access = false")
        self.connection.execute("SET TimeZone = 'UTC'")

    def _load_policy(self) -> None:
        variables = {
            "continuation": self.policy.continuation_pattern or self.policy.chatter.pattern,
            "own_continuations": self.policy.continuations is not None,
            "chatter_max_characters": chatter.MAX_CHARACTERS,
            "chatter_ignored": chatter.IGNORED,
        }
        for name, value in variables.items():
            self.connection.execute(f"SET VARIABLE {name} = ?", [value])
        duck.execute(self.connection, query("schema/policy"), dict(self.policy.limits))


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
        raise StorageError(f"the cache was changed while it was being read; try again ({error})") from None
