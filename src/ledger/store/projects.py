"""Which tasks lie in a token's projects.

A task does if its top task's start names one of them, and no start from there down names another.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from ledger import paths
from ledger.errors import InvalidEvent
from ledger.store.entries import Record
from ledger.store.position import LogPosition
from ledger.store.snapshot import Snapshot
from ledger.store.tokens import Token

if TYPE_CHECKING:
    from ledger.events import Event

_UNKNOWN = ""
"""Stands for the project of a start whose content is gone. No token has it."""


def is_among(project: str, given: Iterable[str]) -> bool:
    """Whether a project is one of these, or a folder below one. `shop` names any folder of that name."""
    path = _comparable(project)
    return project != _UNKNOWN and any(
        path.startswith(name) if _is_absolute(name) else f"/{name}" in f"/{path}"
        for name in map(_comparable, given)
    )


def _comparable(path: str) -> str:
    resolved = paths.windows_key(path) if paths.is_windows(path) else posixpath.normpath(path).lower()
    return resolved.rstrip("/") + "/"


def _is_absolute(path: str) -> bool:
    return path.startswith("/") or paths.is_windows(path)


def _named_by(start: Record) -> set[str]:
    if start.needs_confirmation:  # Else another writer could hide a task, or give it away.
        return set()
    if start.content_state == "erased" or start.is_structure_only:
        return {_UNKNOWN}
    return {start.content["project"]} if start.content.get("project") else set()


def _admits(given: Collection[str], named: Collection[str], *, is_top: bool) -> bool:
    return bool(named or not is_top) and all(is_among(project, given) for project in named)


class ProjectIndex:
    """The projects that each task's starts name. It is kept in memory, so that asking again costs little."""

    def __init__(self) -> None:
        self._named: defaultdict[str, set[str]] = defaultdict(set)
        self._end, self._erasures = LogPosition(), 0

    def tasks_in(self, log: Snapshot, given: Collection[str]) -> frozenset[str]:
        self._catch_up(log)
        children = defaultdict(list)
        for task, parent in log.parents().items():
            children[parent].append(task)
        found = [top for top in children[None] if _admits(given, self._named.get(top, ()), is_top=True)]
        for parent in found:
            below = children.get(parent, ())
            found += (task for task in below if _admits(given, self._named.get(task, ()), is_top=False))
        return frozenset(found)

    def _catch_up(self, log: Snapshot) -> None:
        if self._erasures != log.erasures() or not self._end.is_in(log):
            self._named, self._end, self._erasures = defaultdict(set), LogPosition(), log.erasures()
        for start in log.starts_from(self._end.size):
            self._named[start.task] |= _named_by(start)
        self._end = LogPosition.end_of(log)


def check_may_write(log: Snapshot, token: Token, event: "Event") -> None:
    """Refuse an event unless all tasks that it touches lie in the token's projects."""
    own: list[str] = list(getattr(event, "tasks", None) or [event.task])  # Originals name their tasks.
    for task in own:
        _check(log, token, task, getattr(event, "parent", None), getattr(event, "project", None))
    child: str | None = getattr(event, "child", None)
    if child and log.parent(child) != event.task and (log.last_number(child) or log.children(child)):
        _check(log, token, child)


def check_may_repeat(log: Snapshot, token: Token, event: str) -> None:
    """Refuse the id of another project's entry, since comparing would test a guess at its content."""
    if known := log.with_id(event):
        for task in known.entry.get("tasks") or [known.task]:
            _check(log, token, task, called=f"the entry {event}")


def _check(
    log: Snapshot,
    token: Token,
    task: str,
    parent: str | None = None,
    project: str | None = None,
    *,
    called: str = "",
) -> None:
    """`parent` and `project` are what an event states that is not stored yet."""
    parent = log.parent(task) or parent
    chain = [task, *([parent, *log.ancestors(parent)] if parent else [])]
    for member in chain:
        named = {each for start in log.starts_of(member) for each in _named_by(start)}
        if log.owner(member) == token.name:  # So its start was checked before its erasure.
            named = {token.projects[0] if each == _UNKNOWN else each for each in named}
        named |= {project} if project and member == task else set()
        if not _admits(token.projects, named, is_top=member == chain[-1]):
            raise InvalidEvent(
                f"task: the token {token.name} is for {', '.join(token.projects)} only,"
                f" and no `task.started` puts {called or task} there"
            )
