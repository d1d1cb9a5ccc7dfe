"""Finds a thread's relatives among the rollouts of one Codex home, whichever day's folder they are in."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path

from ledger.sources.codex.correspondence import Correspondence
from ledger.sources.codex.rollout import read_thread
from ledger.sources.codex.thread import Thread

FOLDERS = ("sessions", "archived_sessions")
ROLLOUT_NAME = re.compile(
    r"rollout-.*?(?P<thread>\w{8}(-\w{4}){3}-\w{12})(?P<reverted>_[\w-]+)?\.jsonl(\.zst|\.gz)?"
)

_REMEMBERED_RELATIVES = 256


def root_of(rollout: Path) -> Path:
    """The Codex home above a rollout or, if it was copied out of there, the folder that stands for it."""
    for folder in rollout.parents[:4]:
        if folder.name in FOLDERS:
            return folder.parent
    dated = rollout.match("[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]/*")
    return rollout.parents[3 if dated else 0]


class Archive:
    """Lists the folders once, and reads other rollouts only when asked."""

    def __init__(self, root: Path) -> None:
        self.root = root
        # With the sizes in its key, a summary is not used once a rollout has grown.
        self._summarise = lru_cache(_REMEMBERED_RELATIVES)(lambda sizes: Correspondence(dict(sizes)))

    def relatives(self, thread: Thread) -> list[Path]:
        """The rollouts of its parent and its children."""
        threads = [thread.parent, *(child.id for child in self.children(thread))]
        return [path for relative in threads if relative for path in self._rollouts.get(relative, ())]

    def children(self, thread: Thread) -> list[Thread]:
        return self._children.get(thread.id, [])

    def correspondence(self, thread: str) -> Correspondence | None:
        sizes = tuple((path, path.stat().st_size) for path in self._rollouts.get(thread, ()) if path.exists())
        return self._summarise(sizes) if sizes else None

    @cached_property
    def _rollouts(self) -> dict[str, list[Path]]:
        folders = [self.root, *(self.root / name for name in FOLDERS)]
        patterns = ("rollout-*.jsonl", "[0-9]*/[0-9]*/[0-9]*/rollout-*.jsonl")
        paths = (path for folder in folders for pattern in patterns for path in folder.glob(pattern))
        rollouts = defaultdict(list)
        for path in sorted(paths, key=lambda path: path.name):
            if (named := ROLLOUT_NAME.fullmatch(path.name)) and path.is_file():
                rollouts[named["thread"]].append(path)
        return rollouts

    @cached_property
    def _children(self) -> dict[str | None, list[Thread]]:
        children = defaultdict(list)
        for paths in self._rollouts.values():
            if thread := read_thread(paths[0]):
                children[thread.parent].append(thread)
        return children
