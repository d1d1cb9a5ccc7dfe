"""`Database`: the read model's tables, and whether they belong to this log and this policy."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import zstandard

from ledger.files import read_text
from ledger.ids import digest
from ledger.readmodel import file
from ledger.store import Snapshot
from ledger.store.position import LogPosition
from ledger.text import escape_surrogates

if TYPE_CHECKING:
    from ledger.config.policy import Policy


class Readable(Protocol):
    """A log, as far as the read model needs one."""

    home: Path

    def snapshot(self) -> AbstractContextManager[Snapshot]: ...


@dataclass(frozen=True)
class Family:
    """A top task and all below it, as far as they have come."""

    top: str
    members: dict[str, int]
    """Each task with the number of its entries."""

    @property
    def entries(self) -> int:
        return sum(self.members.values())

    @property
    def stamp(self) -> str:
        return digest(self.members)


class Unusable(Exception):
    """The read model's file is damaged, or cannot be written.

    Raised within a snapshot, SQLite's own errors would be taken for those of the log.
    """


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise Unusable(error) from error


class Database:
    """The open tables of a read model. Without a path, they are in memory."""

    def __init__(self, connection: sqlite3.Connection, path: Path | None, log: Readable, policy: str) -> None:
        """Discard what does not belong to the log, or to `policy`, the text of its policy file."""
        self.connection, self.log, self._path, self._policy_text = connection, log, path, policy
        state = self.state()
        with log.snapshot() as snapshot:
            is_of_this_log = LogPosition(size=state["size"], leaf=state["leaf"]).is_in(snapshot)
        if not is_of_this_log:
            with self.transaction():
                self._clear()
        if state["policy"] != policy:
            self._adopt(self.policy, state)

    @cached_property
    def policy(self) -> "Policy":
        from ledger.config.policy import Policy

        return Policy.parse(self.log.home, self._policy_text)

    def state(self) -> sqlite3.Row:
        return self.rows("SELECT * FROM state")[0]

    @_translating_errors()
    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        return self.connection.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self.rows(query, *values)]

    @_translating_errors()
    def execute(self, statement: str, *values: object) -> None:
        self.connection.execute(statement, values)

    @_translating_errors()
    def insert(self, table: str, rows: Iterable[Mapping[str, object]]) -> None:
        """Insert rows that all have the same keys in the same order."""
        if rows := list(rows):
            statement = f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES ({', '.join('?' * len(rows[0]))})"
            self.connection.executemany(statement, (list(map(_storable, row.values())) for row in rows))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with _translating_errors(), self.connection:
            self.connection.execute("BEGIN")
            yield
        if self._path:
            file.seal(self._path)

    def unconfined(self) -> AbstractContextManager[None]:
        """A block in which all projects' rows can be read and written, as bringing them up to date needs."""
        return nullcontext()

    def note(self, end: LogPosition) -> None:
        """Note that rows were made from the log up to here."""
        self.execute("UPDATE state SET size = ?, leaf = ? WHERE size < ?", end.size, end.leaf, end.size)

    def _adopt(self, policy: "Policy", state: sqlite3.Row) -> None:
        """Discard only what the change of policy outdates. Severities are applied when findings are read."""
        chain_terms, terms = policy.chain_terms(), policy.terms()
        with self.transaction():
            if state["chain_terms"] != chain_terms:
                self._clear()
            if state["terms"] != terms:
                self.execute("UPDATE families SET audited = false")
            self.execute(
                "UPDATE state SET policy = ?, chain_terms = ?, terms = ?",
                *(self._policy_text, chain_terms, terms),
            )

    def _clear(self) -> None:
        self.execute("DELETE FROM families")
        self.execute("UPDATE state SET seen = 0, size = 0, leaf = ''")


def policy_text(home: Path) -> str:
    """The ledger's own policy file, unparsed: while it is unchanged, a read needs no parser."""
    path = home / "policy.toml"
    return read_text(path) if os.path.lexists(path) else ""


def among(values: Iterable[str | int]) -> str:
    """The values as the one parameter of `AMONG`."""
    return json.dumps(list(values))


AMONG = "(SELECT value FROM json_each(?))"


def packer() -> Callable[[bytes], bytes]:
    return zstandard.ZstdCompressor(level=3, write_checksum=True).compress


def unpacker() -> Callable[[bytes], bytes]:
    return zstandard.ZstdDecompressor().decompress


def _storable(value: object) -> object:
    return escape_surrogates(value) if isinstance(value, str) and not value.isascii() else value
