"""Works out which originals an erasure takes. The unit is an archive: all that is kept of a task or a trace.

A record does not say whose words it repeats, so the originals of a whole family go with any payload of it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ledger.errors import StorageError
from ledger.integrity.selecting import Selection
from ledger.store import Record, Snapshot
from ledger.store.relatives import has_source


@dataclass
class Archive:
    """The chunks that are kept of one task's files, or of one trace's spans."""

    name: str
    trace: str | None
    tasks: set[str] = field(default_factory=set)
    chunks: list[Record] = field(default_factory=list)


@dataclass
class Choice:
    """The archives that an erasure takes, and those that it has to leave."""

    going: list[Archive] = field(default_factory=list)
    held: list[Archive] = field(default_factory=list)
    """Archives that hold something of the selection, and that a hold protects."""
    copies: list[Record] = field(default_factory=list)
    """Chunks of other families that repeat some of the content, and stay."""
    families: set[str] = field(default_factory=set)
    """The top tasks whose originals go."""


class OriginalsPlan:
    """Chooses the originals to erase. Call `see` with each entry of the log, then `choose`."""

    def __init__(self, log: Snapshot, selection: Selection, *, with_copies: bool) -> None:
        self._log, self._selection, self._with_copies = log, selection, with_copies
        self._archives: dict[str, Archive] = {}
        self._forks: dict[str, list[str]] = defaultdict(list)
        self._losing: set[str] = set()

    def see(self, record: Record) -> None:
        entry = record.entry
        if origin := entry.get("forked_from"):
            self._forks[origin].append(record.task)
        elif record.kind == "original.kept" and record.content:
            archive = self._archives.setdefault(record.task, Archive(record.task, entry.get("trace_id")))
            archive.tasks.update(entry["tasks"])
            archive.chunks.append(record)

    def see_going(self, record: Record) -> None:
        if has_source(record.entry):
            self._losing.add(record.task)

    def choose(
        self,
        *,
        emptied_traces: set[str],
        held_tasks: Collection[str],
        held_traces: set[str],
        listed: Iterable[str],
    ) -> Choice:
        """Decide for each archive whether it goes, is held, or is reported as a copy.

        `emptied_traces` lose waiting spans. `listed` are the tasks in which a copy was found already.
        """
        choice, reported = Choice(families=self._families(self._losing)), self._families(listed)
        for archive in self._archives.values():
            archive.tasks |= self._log.spans.tasks_in(archive.trace) if archive.trace else set()
            tops = {self._log.top_of(task) for task in archive.tasks}
            is_related = archive.trace in emptied_traces or not tops.isdisjoint(choice.families)
            if archive.trace in held_traces or any(task in held_tasks for task in archive.tasks):
                if (is_related and archive.trace) or self._is_taken(archive) or self._copy_in(archive):
                    choice.held.append(archive)
            elif is_related or self._is_taken(archive):
                choice.going.append(archive)
            elif tops.isdisjoint(reported) and (copy := self._copy_in(archive)):
                if self._with_copies:
                    choice.going.append(archive)
                else:
                    choice.copies.append(copy)
        return choice

    def _families(self, tasks: Iterable[str]) -> set[str]:
        """The top tasks of these, and of all that was forked from their families."""
        tops = list({self._log.top_of(task) for task in tasks})
        found = set(tops)
        for top in tops if self._forks else ():
            forks = (fork for task in self._log.subtree(top) for fork in self._forks.get(task, ()))
            tops.extend(new := {self._log.top_of(fork) for fork in forks} - found)
            found |= new
        return found

    def _is_taken(self, archive: Archive) -> bool:
        try:
            return any(self._selection.takes_original(chunk, archive.tasks) for chunk in archive.chunks)
        except StorageError:  # It is damaged, so nobody can say that it lacks the text.
            return True

    def _copy_in(self, archive: Archive) -> Record | None:
        for chunk in archive.chunks:
            try:
                if self._selection.finds_copy_in(chunk):
                    return chunk
            except StorageError:
                return chunk
        return None
