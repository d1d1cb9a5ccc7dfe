"""What a task's handle knows without asking the log."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from ledger.errors import InvalidEvent, NotFound
from ledger.events import new_event_id, new_task_id
from ledger.events.ceilings import within
from ledger.sdk.backend import Backend, Origin, TaskRevision
from ledger.sdk.handover import read_token
from ledger.sdk.recorder import Recorder
from ledger.sdk.tracing import TraceContext

# Threads may share a handle, and handles share lists of revisions. It is never held while the log is asked.
_revisions_lock = threading.RLock()
os.register_at_fork(
    before=_revisions_lock.acquire,
    after_in_parent=_revisions_lock.release,
    after_in_child=_revisions_lock.release,
)


@dataclass
class HandleState:
    """The in-memory state of a `Task` handle: its origin, and the revisions that it knows."""

    task: str
    origin: Origin
    trace: TraceContext | None
    seen: TaskRevision
    """The revision that the handle acts under."""
    parent: "HandleState | None" = None
    """The state of the handle that spawned this one."""
    revisions: list[TaskRevision] = field(default_factory=list)
    parents_revisions: list[TaskRevision] = field(default_factory=list)
    ended_under: str | None = None
    is_shared: bool = False
    """Whether there may be another handle on the task."""

    @classmethod
    def new(
        cls,
        origin: Origin,
        trace: TraceContext | None,
        instructions: str,
        *,
        label: str | None = None,
        parent: "HandleState | None" = None,
    ) -> Self:
        task = new_task_id()
        first = TaskRevision(new_event_id(task), instructions, label, parent.seen.id if parent else None)
        return cls(task, origin, trace, first, parent, [first], parent.revisions if parent else [])

    @classmethod
    def handed_over(cls, task: str, revision: str, trace: TraceContext | None) -> Self:
        """A state from a handover's ids alone, which is enough to go on recording."""
        seen = TaskRevision(revision)
        return cls(task, Origin(None, None, {}, None), trace, seen, revisions=[seen], is_shared=True)

    @property
    def usual_author(self) -> Literal["human", "agent"] | None:
        return "agent" if self.origin.parent else "human" if self.origin.agent else None

    @property
    def revision(self) -> int:
        return self._number(self.seen.id)

    @property
    def parent_revision(self) -> int | None:
        sent_under = [
            each.parent_revision for each in self.revisions[: self.revision] if each.parent_revision
        ]
        numbers = {each.id: number for number, each in enumerate(self.parents_revisions, 1)}
        return numbers.get(sent_under[-1]) if sent_under else None

    def numbered(self, number: int) -> str:
        if not 1 <= number <= len(self.revisions):
            raise InvalidEvent(f"revision: this task has revisions 1 to {len(self.revisions)}, not {number}")
        return self.revisions[number - 1].id

    def as_stored(self, backend: Backend) -> Self:
        """The state as the log has it. It is a new object, so a read that timed out changes nothing."""
        progress = backend.progress(self.task)
        if self.seen.id not in (*(each.id for each in progress.revisions), *progress.retracted):
            raise NotFound(f"task {self.task} is not in this ledger; both sides must open the same one")
        stored = type(self)(self.task, backend.origin(self.task), self.trace, self.seen, is_shared=True)
        stored.adopt_revision(backend, self.seen.id)
        return stored

    def act_under(self, new: TaskRevision) -> None:
        with _revisions_lock:
            if new.id not in (each.id for each in self.revisions):  # Another thread may have read it.
                self.revisions.append(new)
            self.seen = new

    def read_revisions(self, backend: Backend) -> None:
        """Reload the revisions from the log, in place, since children's handles share the list."""
        for task, known in [(self.task, self.revisions), (self.origin.parent, self.parents_revisions)]:
            if task:
                progress = backend.progress(task)
                ids = {*(each.id for each in progress.revisions), *progress.retracted}
                with _revisions_lock:
                    still_queued = [each for each in known if each.id not in ids]
                    # A task always has instructions, even if all that it was given are retracted.
                    known[:] = progress.revisions + still_queued or known[-1:]

    def read_ceiling(self, backend: Backend) -> None:
        """Reload the ceiling. Limits that the log lacks stay: they may be withheld, erased or dropped."""
        with suppress(NotFound):
            if stored := backend.origin(self.task).ceiling:
                self.origin = replace(self.origin, ceiling=within(stored, self.origin.ceiling))

    def adopt_revision(self, backend: Backend, revision: str | None = None) -> None:
        """Act under this revision from now on, by default the newest."""
        self.read_revisions(backend)
        with _revisions_lock:
            self.seen = self.revisions[self._number(revision) - 1 if revision else -1]

    def _number(self, revision: str) -> int:
        """A revision's number, from 1. For a retracted one, the newest counts."""
        with _revisions_lock:
            ids = [each.id for each in self.revisions]
            return ids.index(revision) + 1 if revision in ids else len(ids)


def resumed(recorder: Recorder, handover: str) -> HandleState:
    """The state for a handover. In the background, a task that cannot be read is resumed from its ids."""
    state = HandleState.new(Origin(None, None, {}, None), None, "")
    with recorder.recording(state.task):
        state = HandleState.handed_over(*read_token(handover))
        return recorder.try_read(state.as_stored) or state
    return state
