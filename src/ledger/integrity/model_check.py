"""Compares the read model with one made afresh from the log. Anybody can seal an edited one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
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
from ledger.store import Snapshot

_DEFINITIONS = "SELECT sql FROM sqlite_master ORDER BY name"
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN ('state', 'families')"
_HAS_FINDINGS = """
    SELECT 1 FROM families WHERE audited
    UNION ALL SELECT 1 FROM findings UNION ALL SELECT 1 FROM tallies UNION ALL SELECT 1 FROM writes
    UNION ALL SELECT 1 FROM citations
    LIMIT 1
"""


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
    return f"the rows of {families:,} top tasks equal those rebuilt from the log"


class _Differs(Exception):
    """The stored model is not what the log gives."""


def _compare_structure(stored: sqlite3.Connection, fresh: sqlite3.Connection) -> None:
    if stored.execute(_DEFINITIONS).fetchall() != fresh.execute(_DEFINITIONS).fetchall():
        raise _Differs("in its schema")
    if stored.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise _Differs("in its pages or indexes")


def _compare_rows(stored: ReadModel, fresh: ReadModel) -> int:
    """Compare all that a reader would take for current. Returns the number of families."""
    has_findings = bool(stored.column(_HAS_FINDINGS))
    with stored.log.snapshot() as log:
        tops = set(fresh.suspects(log))
        stale = {top for top in stored.suspects(log) if stored.stale(log, top)}
    if has_findings:  # A family's findings rest on other families too.
        for model in (stored, fresh):
            model.refresh()
            refresh_findings(model)
    else:
        with stored.log.snapshot() as log:
            members = (task for top in stale for task in log.family(top))
            earlier = stored.column(f"SELECT top FROM parts WHERE task IN {AMONG}", among(members))
        stored.execute(f"DELETE FROM families WHERE top IN {AMONG}", among({*stale, *earlier}))
        fresh.refresh_some(sorted(tops - stale - {*earlier}))
    for table in fresh.column(_TABLES):
        if _sorted_rows(stored, table) != _sorted_rows(fresh, table):
            raise _Differs(f"in its table {table}")
    return len(fresh.column("SELECT top FROM families"))


def _sorted_rows(model: ReadModel, table: str) -> list[sqlite3.Row]:
    columns = model.column("SELECT name FROM pragma_table_info(?)", table)
    return model.rows(f"SELECT * FROM {table} ORDER BY {', '.join(columns)}")
