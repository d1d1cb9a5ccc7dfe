"""Finds the messages that a session copied from another, by a resume or a rewind to a new session."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

from ledger.sources.json_lines import read_lines
from ledger.sources.records import Unreadable
from ledger.sources.vibe.legacy.transcript import MESSAGES, Transcript


class Copies:
    """Finds a session's originals by message id, which a copy keeps. Early releases leave no other link."""

    def __init__(self) -> None:
        self._by_first_message = cache(_by_first_message)

    def originals(self, session: Transcript) -> list[Transcript]:
        """The earlier sessions beside this one that begin with the same message, oldest first."""
        first = session.lines[0].record.get("message_id") if session.lines else None
        related = []
        for folder in self._by_first_message(session.folder.parent).get(str(first), ()):
            # An unreadable session is reported when its own turn comes.
            with suppress(Unreadable):
                if folder != session.folder:
                    related.append(Transcript.load(folder))
        return sorted((each for each in related if _start(each) < _start(session)), key=_start)


def _start(session: Transcript) -> str:
    return str(session.meta.get("start_time"))


def _by_first_message(store: Path) -> dict[str, list[Path]]:
    folders = defaultdict(list)
    for log in store.glob(f"*/{MESSAGES}"):
        with suppress(OSError):
            first = next(read_lines(log), None)
            if isinstance(first, tuple) and (message := first[1].get("message_id")):
                folders[str(message)].append(log.parent)
    return folders
