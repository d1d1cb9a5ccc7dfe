"""Keeps the readings of the logs that are being written, so that a watcher reads only what is new.

They hold the logs' text unredacted, and so never leave the memory.
"""

import time
from dataclasses import dataclass

from ledger.config.settings import Projects
from ledger.ingest.logs.finding import FoundLog
from ledger.sources.reader import Bookmark
from ledger.store import ImportCursor

_MAX_BOOKMARKS = 16
_IDLE_SECONDS = 3600


@dataclass(frozen=True)
class _CachedBookmark:
    """A bookmark, with the event count and the project settings that it is valid for."""

    bookmark: Bookmark
    events: int
    projects: Projects


class Bookmarks:
    """An in-memory cache of where the reading of each active log stopped."""

    def __init__(self) -> None:
        self._kept: dict[str, _CachedBookmark] = {}

    def take(self, log: FoundLog, cursor: ImportCursor | None, projects: Projects) -> Bookmark | None:
        """Remove and return a log's bookmark if it is valid, so that a failed reading starts afresh."""
        kept = self._kept.pop(log.key, None)
        is_in_ledger = kept and cursor and cursor.events >= kept.events  # It may have been restored since.
        return kept.bookmark if kept and is_in_ledger and kept.projects == projects else None

    def keep(self, log: FoundLog, bookmark: Bookmark, cursor: ImportCursor, projects: Projects) -> None:
        if bookmark.state and time.time() - log.stamp()[1] < _IDLE_SECONDS:
            self._kept[log.key] = _CachedBookmark(bookmark, cursor.events, projects)
            if len(self._kept) > _MAX_BOOKMARKS:
                del self._kept[next(iter(self._kept))]
