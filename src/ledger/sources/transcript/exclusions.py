"""Leaves out what an agent does while it is in a project that the settings exclude."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from operator import itemgetter

from ledger.sources.transcript.items import Described, Item, Moved

REASON = "work in a project that settings.toml excludes"


class Exclusions:
    """The parts of a session that happened in excluded projects.

    An item is judged by its place, because a parser may hold it back until after the next move.
    """

    def __init__(self, admits: Callable[[str], bool]) -> None:
        self._admits = admits
        self._crossings: dict[str, list[tuple[tuple[int, ...], bool]]] = defaultdict(list)
        """For each task, the places where it enters (True) and leaves (False) an excluded project."""
        self._fully_excluded: set[str] = set()
        """The tasks that began in one."""

    def __bool__(self) -> bool:
        return bool(self._fully_excluded) or any(self._crossings.values())

    def enters(self, task: str, move: Moved, *, has_begun: bool) -> bool:
        """Note a move, and say whether it leads into an excluded project."""
        crossings, is_excluded = self._crossings[task], not self._admits(move.folder)
        if task in self._fully_excluded or is_excluded == bool(crossings and crossings[-1][1]):
            return False
        if has_begun:
            crossings.append((move.place.order, is_excluded))
        else:
            self._fully_excluded.add(task)
        return is_excluded

    def covers(self, task: str, item: Item) -> bool:
        """Whether an item is excluded.

        Titles are once the task has entered such a project: they sum it up.
        """
        crossings = self._crossings[task]
        if task in self._fully_excluded or (crossings and is_title(item)):
            return True
        before = bisect_right(crossings, item.place.order, key=itemgetter(0))
        return before > 0 and crossings[before - 1][1]


def is_title(item: Item) -> bool:
    return isinstance(item, Described) and "title" in item.facts
