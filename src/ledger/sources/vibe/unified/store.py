"""Finds the sessions of Vibe's unified store, and turns each into items."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ledger.sources.reader import Problem
from ledger.sources.records import SHAPE_ERRORS, Unreadable, guarded
from ledger.sources.transcript.items import Items, NotUnderstood, Place
from ledger.sources.vibe.unified.context_reader import ContextReader
from ledger.sources.vibe.unified.entries import read_entries
from ledger.sources.vibe.unified.identity import describe_session
from ledger.sources.vibe.unified.journal import replay
from ledger.sources.vibe.unified.lineage import Lineage
from ledger.sources.vibe.unified.session import Session
from ledger.sources.vibe.unified.snapshot import FORMAT_FAMILY, load_snapshot, safe_join
from ledger.sources.vibe.unified.turns import close_turns


class UnifiedStore:
    """The part of `VibeReader` that handles the 3.x layout."""

    def __init__(self, agent_files: Sequence[Path]) -> None:
        self._agent_files = agent_files
        # Each child needs its parent. The journals' sizes are in the key because the parent may be running.
        self._load_parent = lru_cache(maxsize=16)(lambda folder, journal_sizes: load_session(folder))

    @staticmethod
    def is_log(path: Path) -> bool:
        """Whether this is Vibe's CURRENT file: by its content or, if that is damaged, its neighbours."""
        if path.name != "CURRENT":
            return False
        try:
            with path.open("rb") as file:
                names_vibe = FORMAT_FAMILY.encode() in file.read(1024)
        except OSError:
            names_vibe = False
        return names_vibe or all(path.with_name(name).is_dir() for name in ("generations", "journal"))

    @staticmethod
    def files(log: Path) -> list[Path]:
        """All of a session's files. Vibe never rewrites snapshots and chunks, but somebody else may."""
        parts = ("journal/*", "generations/*/*", "chunks/*", "meta.json")
        return [log, *(path for pattern in parts for path in log.parent.glob(pattern))]

    @staticmethod
    def project(log: Path) -> str | None:
        return load_snapshot(log.parent)[0].project

    def read(self, log: Path) -> tuple[str, Items]:
        """The session's task, and its items."""
        session = load_session(log.parent)
        return session.task, self._items(log, session)

    def _items(self, log: Path, session: Session) -> Items:
        for diagnostic in session.diagnostics:
            yield diagnostic
            if isinstance(diagnostic, Problem) and diagnostic.line:
                yield NotUnderstood(
                    "", Place(diagnostic.path, diagnostic.line), reason=diagnostic.cause, anywhere=True
                )
        # The parent is loaded second, so that it holds every call that the child has received.
        lineage = Lineage(session, self._parent_of(session)) if session.is_child else None
        reader = ContextReader(session)
        yield from describe_session(session, lineage, self._agent_files)
        yield from reader.read()
        yield from read_entries(session, reader.origins, lineage)
        yield from guarded(log, None, close_turns, session, lineage)

    def _parent_of(self, child: Session) -> Session | None:
        try:
            folder = safe_join(child.folder.parent, child.parent_id)
            sizes = frozenset((path.name, path.stat().st_size) for path in folder.glob("journal/*"))
            return self._load_parent(folder, sizes)
        except (Unreadable, OSError, *SHAPE_ERRORS):
            return None  # The child warns that it has none; the parent's own reading reports the cause.


def load_session(folder: Path) -> Session:
    session, journal = load_snapshot(folder)
    replay(session, journal)
    return session
