"""Finds the rollouts of a session: a top thread and all below it, whatever their names and folders."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from ledger.sources.codex.thread import Thread, read_thread
from ledger.sources.json_lines import SUFFIXES, records
from ledger.sources.records import Unreadable

FOLDERS = ("sessions", "archived_sessions")
ROLLOUT_NAME = re.compile(r"rollout-.*?\w{8}(-\w{4}){3}-\w{12}(?P<reverted>_[\w-]+)?\.jsonl(\.zst|\.gz)?")

Rollouts = list[tuple[Thread, Path]]
"""The rollouts of one thread, oldest first."""


def root_of(rollout: Path) -> Path:
    """The Codex home above a rollout or, if it was copied out of there, the folder that takes that role."""
    for folder in rollout.parents[:4]:
        if folder.name in FOLDERS:
            return folder.parent
    dated = rollout.match("[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]/*")
    return rollout.parents[3 if dated else 0]


def is_rollout(path: Path) -> bool:
    if ROLLOUT_NAME.fullmatch(path.name):
        return True
    return path.name.endswith(SUFFIXES) and _thread_in(path) is not None


def _thread_in(path: Path) -> Thread | None:
    """The thread of a rollout, or None. Damage is reported when the rollout is read in full."""
    with suppress(Unreadable, OSError):
        return read_thread(path)
    return None


class RolloutIndex:
    """An index of the rollouts that one import found, and of the others in their Codex homes."""

    def __init__(self) -> None:
        self._thread_in = cache(_thread_in)
        self.titles = cache(_titles)
        self._listed: set[Path] = set()
        self._rollouts: dict[str, dict[Path, Thread]] = defaultdict(dict)
        self._children: dict[str | None, dict[str, None]] = defaultdict(dict)

    def one_per_session(self, rollouts: Sequence[Path]) -> list[Path]:
        """One file for each session that these belong to."""
        self._add(rollouts)
        tops = (self._top(path) for path in rollouts)
        return list(
            dict.fromkeys(top[0][1] if top else path for top, path in zip(tops, rollouts, strict=True))
        )

    def session(self, rollout: Path) -> list[Rollouts]:
        """The threads of a rollout's session, parents before children. Empty if the file names no thread."""
        threads = [top] if (top := self._top(rollout)) else []
        seen = {each[0][0].id for each in threads}
        for (thread, _), *_ in threads:
            children = [child for child in self._children[thread.id] if child not in seen]
            seen.update(children)
            threads += filter(None, (self._of(child, root_of(rollout), below=True) for child in children))
        return threads

    def _top(self, rollout: Path) -> Rollouts:
        root, thread = root_of(rollout), self._thread_in(rollout)
        self._list(root)
        self._add([rollout])
        climbed: dict[str, Rollouts] = {}
        name = thread.id if thread else None
        while name and name not in climbed and (rollouts := self._of(name, root)):
            climbed[name], name = rollouts, rollouts[0][0].parent
        return [*climbed.values()][-1] if climbed else []

    def _of(self, thread: str, root: Path, *, below: bool = False) -> Rollouts:
        """A thread's rollouts, each once. Under another root, one with the same id is a copy."""
        known = self._rollouts.get(thread, {})
        paths = [path for path in known if root_of(path) == root] or [
            path for path in known if not (below and self._has_parent_beside(path))
        ]
        preferred = sorted(paths, key=lambda path: (path.suffix == ".jsonl", path.stat().st_size, path))
        return [
            pair for _, pair in sorted({known[path].began: (known[path], path) for path in preferred}.items())
        ]

    def _has_parent_beside(self, path: Path) -> bool:
        thread = self._thread_in(path)
        return any(
            root_of(each) == root_of(path)
            for each in self._rollouts.get((thread and thread.parent) or "", ())
        )

    def _list(self, root: Path) -> None:
        if root not in self._listed:
            self._listed.add(root)
            patterns = ("rollout-*", "[0-9]*/[0-9]*/[0-9]*/*.jsonl*")
            folders = [root, *(root / name for name in FOLDERS)]
            self._add(sorted(path for folder in folders for each in patterns for path in folder.glob(each)))

    def _add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.name.endswith(SUFFIXES) and path.is_file() and (thread := self._thread_in(path)):
                self._rollouts[thread.id][path] = thread
                self._children[thread.parent][thread.id] = None


def _titles(codex_home: Path) -> dict[str, tuple[str, str]]:
    """Each thread's newest name, with the time at which it was given. No rollout has it."""
    index = codex_home / "session_index.jsonl"
    named = (record for _, record in records(index)) if index.is_file() else ()
    return {
        str(each.get("id")): (each["thread_name"], str(each.get("updated_at")))
        for each in named
        if isinstance(each.get("thread_name"), str)
    }
