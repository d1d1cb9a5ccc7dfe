"""`ConfinedLog`: the log as a token for some projects sees it. Other tasks are not in it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from ledger.errors import NotFound
from ledger.events import BundleSealed, EntryConfirmed, Event
from ledger.events.originals import archive_of_task
from ledger.store.connections import Connection
from ledger.store.entries import Record
from ledger.store.erasing import kept_digest
from ledger.store.log import Log
from ledger.store.outcomes import Appended, ExpectedVersions
from ledger.store.outlines import Outlines
from ledger.store.snapshot import ReadSnapshot, Snapshot
from ledger.store.spans import Spans


class ConfinedLog(Log):
    """A view of a log, for one request. The read model and the warehouse keep to its `tasks` too."""

    tasks: frozenset[str]

    def __init__(self, whole: Log, projects: Collection[str]) -> None:
        self.home, self.url, self._database = whole.home, whole.url, whole._database
        self.outlines = Outlines()  # Not the whole log's, which would remember a hidden task as empty.
        self._whole, self.projects = whole, projects
        with whole.snapshot() as snapshot:
            self.tasks = whole.project_index.tasks_in(snapshot, projects)

    @property
    def whole(self) -> Log:
        return self._whole

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with self._database.reading() as connection:
            yield ConfinedSnapshot(connection, self)

    def append(
        self,
        events: Sequence[Event],
        *,
        writer: str,
        only_if: ExpectedVersions | None = None,
        compare_known: bool = True,
    ) -> list[Appended]:
        return super().append(
            list(map(self._checked, events)), writer=writer, only_if=only_if, compare_known=compare_known
        )

    def append_computed(self, compute: Callable[[Snapshot], Event], *, writer: str) -> Appended:
        return super().append_computed(lambda log: self._checked(compute(log)), writer=writer)

    @cached_property
    def archives(self) -> set[str]:
        return set(map(archive_of_task, self.tasks))

    def _checked(self, event: Event) -> Event:
        tasks = {event.task, *(event.last_numbers if isinstance(event, BundleSealed) else ())}
        if isinstance(event, EntryConfirmed):  # A link that it lets count would move another task.
            with self.snapshot() as snapshot:
                link = snapshot.with_id(event.event)
                named = (link.entry.get(name) for name in ("child", "parent")) if link else ()
                tasks |= {task for task in named if task and task in snapshot.whole.tasks_beginning(task)}
        if not tasks <= self.tasks:
            raise NotFound(f"task {event.task} is linked to work that is not in this token's projects")
        return event


class ConfinedSnapshot(ReadSnapshot):
    """A snapshot whose look-ups find only the entries, tasks and evidence of a `ConfinedLog`."""

    def __init__(self, connection: Connection, log: ConfinedLog) -> None:
        super().__init__(connection)
        self._log = log
        self.spans = _ConfinedSpans(connection, log.tasks)

    @property
    def whole(self) -> Snapshot:
        return ReadSnapshot(self._connection)

    def at(self, position: int) -> Record:
        return self.at_each([position])[position]

    def at_each(self, positions: Iterable[int]) -> dict[int, Record]:
        wanted, extent = set(positions), range(self.frontier().size)
        found = self.whole.at_each(each for each in wanted if each in extent)
        if hidden := wanted - {each.position for each in self._shown(found.values())}:
            raise NotFound(f"there is no entry {min(hidden)} in this token's projects")
        return found

    def records(self, start: int = 0, end: int | None = None) -> Iterator[Record]:
        return self._shown(super().records(start, end))

    def sifted(self, may_matter: Callable[[bytes, bytes], bool]) -> Iterator[Record]:
        return self._shown(super().sifted(may_matter))

    def of_kind(self, pattern: str) -> Iterator[Record]:
        return self._shown(super().of_kind(pattern))

    def of_task(self, task: str, *, outputs: bool = True) -> Iterator[Record]:
        return self._shown(super().of_task(task, outputs=outputs))

    def children(self, task: str) -> list[str]:
        return [child for child in super().children(task) if child in self._log.tasks]

    def hidden_children(self, task: str) -> int:
        return len(self.whole.children(task)) - len(self.children(task))

    def tasks_beginning(self, name: str) -> dict[str, str | None]:
        found = super().tasks_beginning(name)
        return {task: source_id for task, source_id in found.items() if task in self._log.tasks}

    def evidence(self, digest: str) -> bytes | None:
        return super().evidence(digest) if digest in self._digests else None

    @cached_property
    def _digests(self) -> set[str | None]:
        """The evidence that its tasks kept. To cite a digest is not enough, since anybody can."""
        return set(map(kept_digest, self.of_kind("evidence.kept")))

    def _where(self, condition: str, *values: object) -> Iterator[Record]:
        return self._shown(super()._where(condition, *values))

    def _without_content(self, condition: str, *values: object) -> list[Record]:
        return list(self._shown(super()._without_content(condition, *values)))

    def _shown(self, records: Iterable[Record]) -> Iterator[Record]:
        return filter(self._shows, records)

    def _shows(self, record: Record) -> bool:
        if trace := record.kind == "original.kept" and record.entry.get("trace_id"):
            tasks = self.whole.spans.tasks_in(trace)
            return bool(tasks) and tasks <= self._log.tasks
        return record.task in self._log.tasks or record.task in self._log.archives


class _ConfinedSpans(Spans):
    """Spans that wait are in no task yet, and so in no project."""

    def __init__(self, connection: Connection, tasks: frozenset[str]) -> None:
        super().__init__(connection)
        self._tasks = tasks

    def tasks_in(self, trace: str, *, ever: bool = True) -> set[str]:
        return super().tasks_in(trace, ever=ever) & self._tasks

    def waiting_traces(self) -> list[tuple[str, int, str]]:
        return []
