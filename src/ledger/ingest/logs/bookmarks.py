"""Keeps the readings of the logs that are being written, so that the next import reads only what is new."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ledger.config.settings import Projects
from ledger.ingest.logs import private_cache
from ledger.ingest.logs.finding import FoundLog
from ledger.ingest.logs.flaws import Flaws
from ledger.sources.reader import Bookmark
from ledger.store.cursors import ImportedIds

_MAX_BOOKMARKS = 16
_IDLE_SECONDS = 3600
# A shorter log is soon read again, and so is what was added since its bookmark was last saved.
_EVENTS_WORTH_SAVING, _NEW_EVENTS_WORTH_SAVING = 2000, 200


@dataclass(frozen=True)
class Progress:
    """How far a log has been read, what that gave, and the project settings under which."""

    bookmark: Bookmark
    events: int
    ids: ImportedIds
    files: frozenset[str]
    flaws: Flaws
    projects: Projects
    is_resumable: bool = True


class Bookmarks:
    """Where the reading of each active log stopped: in memory, and for a long log also in the cache."""

    def __init__(self) -> None:
        self._kept: dict[str, Progress] = {}
        self._events_saved: dict[str, int] = {}

    def load_saved(self, home: Path, logs: Iterable[FoundLog]) -> None:
        """Load the bookmarks of the active logs now, so that their next lines need not wait for that."""
        for log in (log for log in logs if log.key not in self._kept):
            if (saved := private_cache.load(home, log, "bookmark")) and _is_active(log):
                self._kept[log.key], self._events_saved[log.key] = saved, saved.events

    def take(self, home: Path, log: FoundLog, ids: ImportedIds, projects: Projects) -> Progress | None:
        """Remove and return a log's progress if it is valid, so that a failed reading starts afresh.

        `ids` are those of its cursor. A restore, or a whole reading by another process, has replaced them.
        """

        def if_valid(kept: Progress | None) -> Progress | None:
            return kept if kept and ids.since(kept.ids) is not None and kept.projects == projects else None

        if kept := if_valid(self._kept.pop(log.key, None)):
            return kept
        if saved := if_valid(private_cache.load(home, log, "bookmark")):
            self._events_saved[log.key] = saved.events
        return saved

    def keep(self, home: Path, log: FoundLog, progress: Progress, *, was_resumed: bool) -> None:
        is_active = was_resumed or _is_active(log)
        if not (is_active and progress.is_resumable and progress.bookmark.state):
            return
        self._kept[log.key] = progress
        if len(self._kept) > _MAX_BOOKMARKS:
            del self._kept[next(iter(self._kept))]
        saved = self._events_saved.get(log.key, 0) if was_resumed else 0
        if progress.events >= max(_EVENTS_WORTH_SAVING, saved + _NEW_EVENTS_WORTH_SAVING):
            private_cache.save(home, log, "bookmark", progress)
            private_cache.keep_newest(home, "bookmark", _MAX_BOOKMARKS)
            self._events_saved[log.key] = progress.events


def _is_active(log: FoundLog) -> bool:
    return time.time() - log.stamp()[1] < _IDLE_SECONDS
