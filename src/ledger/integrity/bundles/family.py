"""Works out from entries which tasks and payloads belong in a bundle, for its maker and its verifier."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ledger.entry_fields import Fields
from ledger.errors import TamperError
from ledger.events import BundleSealed
from ledger.limits import MAX_DELEGATION_DEPTH
from ledger.store import Record
from ledger.store.retractions import standing


class Family:
    """The delegation tree of a bundle's sealed tasks."""

    def __init__(self, seal: BundleSealed, records: Sequence[Record]) -> None:
        self._seal, self._archives = seal, set(seal.originals or ())
        confirmed = {each.entry.get("event") for each in records if each.kind == "entry.confirmed"}
        indexed = (each for each in records if not each.needs_confirmation or each.id in confirmed)
        counting = {each.id for each in standing(records)}
        links = [(link, each.id not in counting) for each in indexed if (link := _link(each.entry))]
        self.active_links = {link for link, is_retracted in links if not is_retracted}
        """The (child, parent) pairs whose linking event was not retracted."""

        # As in the store's index, a retracted link lasts until another takes its place.
        self._parents = {child: parent for (child, parent), _ in links if self._seals(child, parent)}
        self._children = defaultdict(list)
        self._parents.update(link for link in self.active_links if self._seals(*link))
        for child, parent in self._parents.items():
            self._children[parent].append(child)

        self.whole = set(self._below(seal.subjects))
        """The subjects and all below them. The other sealed tasks are their ancestors."""
        self._results = {each.id for each in records if each.task in self.whole}

    def ancestors(self, task: str) -> list[str]:
        found: list[str] = []
        while task in self._parents:
            found.append(task := self._parents[task])
            if len(found) > MAX_DELEGATION_DEPTH:
                raise TamperError(f"the delegations above task {task} run in a circle or nest too deep")
        return found

    def subtree(self, task: str) -> list[str]:
        return self._below([task])

    def carries_payload(self, entry: Fields) -> bool:
        """Whether the bundle includes an entry's payload.

        Of an ancestor, it includes only the instructions, and what concerns the subjects and the tasks below
        them.
        """
        return self._seal.payloads and (
            entry["task"] in self.whole
            or entry["task"] in self._archives
            or entry["kind"] == "task.revised"
            or entry.get("child") in self.whole
            or entry.get("result") in self._results
        )

    def _seals(self, *tasks: str) -> bool:
        return all(task in self._seal.last_numbers for task in tasks)

    def _below(self, tops: Iterable[str]) -> list[str]:
        found = list(tops)
        given = set(found)
        for parent in found:
            found.extend(child for child in self._children[parent] if child not in given)
        return found


def sealed_numbers(seal: BundleSealed, task: str) -> Sequence[int]:
    """The numbers of the entries that a bundle must hold of a sealed task."""
    return (seal.excerpts or {}).get(task, range(1, seal.last_numbers[task] + 1))


def _link(entry: Fields) -> tuple[str, str] | None:
    match entry:
        case {"kind": "task.spawned", "child": str(child), "task": parent}:
            return child, parent
        case {"kind": "task.started", "parent": str(parent), "task": child}:
            return child, parent
    return None
