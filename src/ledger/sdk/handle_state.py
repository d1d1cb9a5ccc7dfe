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
_revising = threading.RLock()
os.register_at_fork(
    before=_revising.acquire, after_in_parent=_revising.release, after_in_child=_revising.release
)


@dataclass
class HandleState:
    task: str
    origin: Origin
    trace: TraceContext | None
    seen: TaskRevision
    """The revision that the handle acts under."""
    parent: "HandleState | None" = None
    """That of the handle which spawned it."""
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
        """Its ids are enough to go on recording."""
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
            told.parent_revision for told in self.revisions[: self.revision] if told.parent_revision
        ]
        numbers = {told.id: number for number, told in enumerate(self.parents_revisions, 1)}
        return numbers.get(sent_under[-1]) if sent_under else None

    def numbered(self, number: int) -> str:
        if not 1 <= number <= len(self.revisions):
            raise InvalidEvent(f"revision: this task has revisions 1 to {len(self.revisions)}, not {number}")
        return self.revisions[number - 1].id

    def as_stored(self, backend: Backend) -> Self:
        """A new state, so that an answer which comes too late changes nothing."""
        progress = backend.progress(self.task)
        if self.seen.id not in (*(told.id for told in progress.revisions), *progress.retracted):
            raise NotFound(f"task {self.task} is not in this ledger; both sides must open the same one")
        stored = type(self)(self.task, backend.origin(self.task), self.trace, self.seen, is_shared=True)
        stored.take_up(backend, self.seen.id)
        return stored

    def act_under(self, new: TaskRevision) -> None:
        with _revising:
            if new.id not in (told.id for told in self.revisions):  # Another thread may have read it.
                self.revisions.append(new)
            self.seen = new

    def read_revisions(self, backend: Backend) -> None:
        """In place, since the handles of children share the list."""
        for task, known in [(self.task, self.revisions), (self.origin.parent, self.parents_revisions)]:
            if task:
                progress = backend.progress(task)
                ids = {*(told.id for told in progress.revisions), *progress.retracted}
                with _revising:
                    still_queued = [told for told in known if told.id not in ids]
                    # A task always has instructions, even if all that it was given are retracted.
                    known[:] = progress.revisions + still_queued or known[-1:]

    def read_ceiling(self, backend: Backend) -> None:
        """What the log does not say stays: paths may be withheld or erased, and the start dropped."""
        with suppress(NotFound):
            if stored := backend.origin(self.task).ceiling:
                self.origin = replace(self.origin, ceiling=within(stored, self.origin.ceiling))

    def take_up(self, backend: Backend, revision: str | None = None) -> None:
        """Act under this revision from now on, by default the newest."""
        self.read_revisions(backend)
        with _revising:
            self.seen = self.revisions[self._number(revision) - 1 if revision else -1]

    def _number(self, revision: str) -> int:
        """In place of a retracted revision, the newest counts."""
        with _revising:
            ids = [told.id for told in self.revisions]
            return ids.index(revision) + 1 if revision in ids else len(ids)


def resumed(recorder: Recorder, handover: str) -> HandleState:
    """In the background, a task that cannot be read is resumed from its ids alone."""
    state = HandleState.new(Origin(None, None, {}, None), None, "")
    with recorder.recording(state.task):
        state = HandleState.handed_over(*read_token(handover))
        return recorder.consult(state.as_stored) or state
    return state
