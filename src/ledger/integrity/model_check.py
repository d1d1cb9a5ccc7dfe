"""Compares the read model with one made afresh from the log. Anybody can seal an edited one."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import zstandard

from ledger.chain import cache
from ledger.chain.engine import Engine
from ledger.errors import InvalidSettings
from ledger.integrity.damage import Damage, NothingToCheck
from ledger.readmodel import file
from ledger.readmodel.database import AMONG, Unusable, among, policy_text
from ledger.readmodel.findings import refresh_findings
from ledger.readmodel.model import ReadModel
from ledger.readmodel.search_texts import store_texts
from ledger.render.text import counted
from ledger.store import Snapshot

_DEFINITIONS = "SELECT sql FROM sqlite_master ORDER BY name"
_CHAINS = (
    "parts",
    "passages",
    "tasks",
    "waiting",
    "coverage",
    "moments",
    "unknown_kinds",
    "acknowledgements",
    "mentions",
)
_FINDINGS = ("findings", "tallies", "doubtful", "citations", "writes")


@dataclass
class _OneView:
    """A log that stays as one snapshot shows it."""

    home: Path
    view: Snapshot

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        yield self.view


def copy_models(home: Path) -> dict[Path, bytes]:
    """The files that a reader might use. Copy them before the snapshot, so that none is newer than it."""
    copies = {}
    if paths := file.all_in(home):
        with cache.locked(home), suppress(OSError):
            copies = {path: path.read_bytes() for path in paths if file.is_sealed(path)}
    return copies


def read_model(home: Path, copies: dict[Path, bytes], log: Snapshot) -> str:
    if not (copy := copies.get(file.path_of(home, log.erasures()))):
        return "none in use"
    with closing(file.open_temporary()) as stored, closing(file.open_temporary()) as fresh:
        try:
            stored.deserialize(copy)
            _compare_structure(stored, fresh)
            with closing(Engine()) as engine:
                arguments = None, _OneView(home, log), policy_text(home), engine
                families = _compare_rows(ReadModel(stored, *arguments), ReadModel(fresh, *arguments))
        except InvalidSettings as error:
            raise NothingToCheck(f"it depends on the policy: {error}") from None
        except (_Differs, Unusable, sqlite3.Error, zstandard.ZstdError) as error:
            raise Damage(
                "altered", f"the read model differs ({error}); delete {cache.folder_of(home)}"
            ) from None
    return f"the rows of {counted(families, 'top task')} equal those rebuilt from the log"


class _Differs(Exception):
    """The stored model is not what the log gives."""


def _compare_structure(stored: sqlite3.Connection, fresh: sqlite3.Connection) -> None:
    if stored.execute(_DEFINITIONS).fetchall() != fresh.execute(_DEFINITIONS).fetchall():
        raise _Differs("in its schema")
    is_sound = stored.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
    if not is_sound or stored.execute("PRAGMA foreign_key_check").fetchone():
        raise _Differs("in its pages, indexes or constraints")


def _compare_rows(stored: ReadModel, fresh: ReadModel) -> int:
    """Compare the rows that a reader would take for current, and return the number of their families."""
    current = _current_families(stored, fresh)
    fresh.refresh_some(current)
    _compare_tables(stored, fresh, _CHAINS, current)
    searched = stored.column(f"SELECT DISTINCT top FROM search_texts WHERE top IN {AMONG}", among(current))
    store_texts(fresh, searched)
    _compare_tables(stored, fresh, ["search_texts"], searched)
    # A family's findings rest on other families too, so they are compared once all are up to date.
    if any(stored.column(f"SELECT 1 FROM {rows} LIMIT 1") for rows in ("families WHERE audited", *_FINDINGS)):
        for model in (stored, fresh):
            model.refresh()
            refresh_findings(model)
        _compare_tables(stored, fresh, _FINDINGS, stored.column("SELECT top FROM families"))
    return len(current)


def _current_families(stored: ReadModel, fresh: ReadModel) -> list[str]:
    """The top tasks whose rows are in use as they are. All other rows must be due for a refresh."""
    with stored.log.snapshot() as log:
        current = [top for top in fresh.suspects(log) if not stored.stale(log, top)]
        due = {top for top in stored.suspects(log) if stored.stale(log, top)}
        others = {*fresh.suspects(log), *stored.column("SELECT top FROM families")} - {*current}
        is_overlooked = any(log.top_of(top) not in due for top in others)
    if is_overlooked or any(stored.state()[name] != fresh.state()[name] for name in ("chain_terms", "terms")):
        raise _Differs("in what it takes for up to date")
    return current


def _compare_tables(stored: ReadModel, fresh: ReadModel, tables: Iterable[str], tops: list[str]) -> None:
    for table in tables:
        order = ", ".join(fresh.column("SELECT name FROM pragma_table_info(?)", table))
        query = f"SELECT * FROM {table} WHERE top IN {AMONG} ORDER BY {order}"
        ours, theirs = (model.connection.execute(query, [among(tops)]) for model in (stored, fresh))
        if any(one != other for one, other in zip_longest(ours, theirs)):
            raise _Differs(f"in its table {table}")
