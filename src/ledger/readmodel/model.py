"""`ReadModel`: finds the families that have changed, and `read`, which opens it for one question."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import zstandard

from ledger import paths
from ledger.chain import cache
from ledger.chain.engine import Engine
from ledger.chain.queries import query
from ledger.chain.scope import Scope, resolved
from ledger.entry_fields import to_microseconds
from ledger.errors import InvalidSettings
from ledger.readmodel import file
from ledger.readmodel.database import Database, Family, Readable, Unusable, policy_text
from ledger.store import Log, Snapshot, cancellation
from ledger.store.position import LogPosition
from ledger.text import escape_surrogates
from ledger.workers import in_parallel

T = TypeVar("T")

_ENTRIES_AT_ONCE = 8192
_BATCHES_WORTH_A_FORK = 4

# The macros of queries/schema/ that questions/scope.sql uses. SQLite's own `lower` knows only ASCII,
# and DuckDB's goes one character at a time.
_FUNCTIONS: dict[str, Callable[..., str | bool | None]] = {
    "lower": lambda text: (
        text and (text.lower() if text.isascii() else "".join(each.lower()[0] for each in text))
    ),
    "contains": lambda text, part: None not in (text, part) and part in text,
    "is_windows": lambda path: paths.is_windows(path or ""),
    "with_slashes": lambda path: path and paths.with_slashes(path),
}


class ReadModel(Database):
    """A read model that can bring its chains up to date with the log."""

    def __init__(
        self, connection: sqlite3.Connection, path: Path | None, log: Readable, policy: str, engine: Engine
    ) -> None:
        super().__init__(connection, path, log, policy)
        self.engine = engine
        for name, function in _FUNCTIONS.items():
            connection.create_function(name, function.__code__.co_argcount, function, deterministic=True)

    def stale(self, log: Snapshot, top: str) -> Family | None:
        """The family of this top task, unless its rows are current."""
        if self.state()["seen"] == log.frontier().size:
            return None
        family = Family(top, log.family(top))
        return (
            None if self.column("SELECT stamp FROM families WHERE top = ?", top) == [family.stamp] else family
        )

    def suspects(self, log: Snapshot) -> list[str]:
        """The top tasks whose rows may be out of date."""
        tasks = log.tasks_with_entries_from(self.state()["seen"]) + self._having_lost_members()
        return sorted(set(map(log.top_of, tasks)))

    def refresh(self, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """Bring all chains up to date, or as many as there is time for while that `is_wanted`."""
        with self.unconfined():
            self._refresh(is_wanted)

    def refresh_some(self, tasks: Iterable[str]) -> None:
        """Bring the chains of these tasks' families up to date."""
        with self.unconfined():
            for _ in self._refreshing(tasks):
                pass

    def _refresh(self, is_wanted: Callable[[], bool]) -> None:
        with self.log.snapshot() as log:
            end = LogPosition.end_of(log)
            if self.state()["seen"] == end.size:
                return
            tops = self.suspects(log)
        while tops:
            if not all(is_wanted() for _ in self._refreshing(tops)):
                return
            tops = self._having_lost_members()
        with self.transaction():
            self.note(end)
            self.execute("UPDATE state SET seen = ?", end.size)

    def _refreshing(self, tasks: Iterable[str]) -> Iterator[None]:
        """Yields after each batch. No view of the log outlasts one."""
        with self.log.snapshot() as log:
            batches = list(self._batches(log, tasks))
        if not batches:
            return

        from ledger.readmodel.chains import Chains, compute_chains, store_chains

        policy = self.policy

        def compute(batch: list[str]) -> Chains:
            with self.log.snapshot() as log:
                tops = dict.fromkeys(map(log.top_of, batch))
                return compute_chains(
                    log, self.engine, policy, [Family(top, log.family(top)) for top in tops]
                )

        may_fork = len(batches) >= _BATCHES_WORTH_A_FORK and isinstance(self.log, Log)
        for chains in in_parallel(compute, batches) if may_fork else map(compute, batches):
            store_chains(self, chains)
            yield

    def rebuild(self, log: Snapshot, family: Family) -> None:
        from ledger.readmodel.chains import compute_chains, store_chains

        with self.unconfined():
            store_chains(self, compute_chains(log.whole, self.engine, self.policy, [family]))

    def fill_scope(self, scope: Scope, *, below_agent: bool = False) -> None:
        """Make the table `scope`, which lists the tasks that a question is about."""
        with self.log.snapshot() as log:
            filters = {name: _as_parameter(value) for name, value in asdict(resolved(scope, log)).items()}
        self.execute("DROP TABLE IF EXISTS temp.scope")
        self.connection.execute(
            f"CREATE TEMP TABLE scope AS {query('questions/scope')}", filters | {"below_agent": below_agent}
        )

    def _batches(self, log: Snapshot, tasks: Iterable[str]) -> Iterator[list[str]]:
        batch, entries = [], 0
        for top in dict.fromkeys(map(log.top_of, tasks)):
            if family := self.stale(log, top):
                batch.append(top)
                if (entries := entries + family.entries) >= _ENTRIES_AT_ONCE:
                    yield batch
                    batch, entries = [], 0
        yield from [batch] if batch else []

    def _having_lost_members(self) -> list[str]:
        return self.column("SELECT top FROM families WHERE stamp IS NULL")


def read(
    log: Log,
    engine: Engine,
    question: Callable[[ReadModel], T],
    *,
    wait: bool = True,
    policy: str | None = None,
) -> T:
    """Answer a question from the read model. A damaged one is made anew, in memory if the disk refuses.

    Without `wait`, it raises BlockingIOError while another reader has the cache. `policy` is the text to use
    in place of the ledger's policy file.
    """
    text = policy_text(log.home) if policy is None else policy

    def ask(connection: sqlite3.Connection, path: Path | None) -> T:
        # A transaction is left to finish, since a file that was rolled back would not be trusted again.
        with (
            closing(connection),
            cancellation.interrupting(connection, lambda: not connection.in_transaction),
        ):
            if log.tasks is None:
                return question(ReadModel(connection, path, log, text, engine))
            from ledger.readmodel.confinement import ConfinedModel

            return question(ConfinedModel(connection, path, log, text, engine))

    if log.exists:
        with cache.locked(log.home, wait=wait):
            with log.snapshot() as snapshot:
                path = file.path_of(log.home, snapshot.erasures())
            for _ in range(2):
                with suppress(Unusable, sqlite3.Error, zstandard.ZstdError, OSError):
                    return ask(file.open_file(path), path)
                with suppress(OSError):
                    file.discard(path.parent)
    return ask(file.open_temporary(), None)


def read_under_any_policy(log: Log, engine: Engine, question: Callable[[ReadModel], T]) -> T:
    """Like `read`, for a question that the policy has no bearing on, and that a broken one must not stop."""
    try:
        return read(log, engine, question)
    except InvalidSettings:
        return read(log, engine, question, policy="")


def _as_parameter(value: object) -> object:
    if isinstance(value, datetime):
        return to_microseconds(value)
    return escape_surrogates(value) if isinstance(value, str) else value
