"""All that a recorder needs of a log, whether it opens the log itself or asks a server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ledger.chain.acceptance import AcceptanceState, acceptance_state
from ledger.chain.engine import Engine
from ledger.chain.names import find_result
from ledger.errors import NotFound
from ledger.events import Authority, Event, EventRetracted, Evidence, TaskRevised, TaskStarted
from ledger.sdk.handover import ceiling_of
from ledger.store import ExpectedVersions, Log
from ledger.store.entries import events_of

# A child runs where its parent does, for the same person.
INHERITED = ("runtime", "conversation", "project", "branch", "commit", "person", "host")


@dataclass
class TaskRevision:
    """One version of a task's instructions."""

    id: str
    instructions: str | None = None
    label: str | None = None
    parent_revision: str | None = None


@dataclass(frozen=True)
class TaskProgress:
    """How far a task has come."""

    revisions: list[TaskRevision]
    is_running: bool
    retracted: list[str] = field(default_factory=list)
    """The ids of its events that were retracted, and not corrected."""


@dataclass(frozen=True)
class Origin:
    """How a task began."""

    agent: str | None
    parent: str | None
    setting: dict[str, Any]
    ceiling: Authority | None


class Backend(Protocol):
    """The interface through which a recorder stores events and reads them back."""

    has_token: bool
    """Whether it writes with a token, so that its tasks are closed to other tokens."""

    def append(self, events: Sequence[Event], only_if: ExpectedVersions | None = None) -> None: ...
    def keep(self, task: str, content: bytes) -> Evidence: ...
    def origin(self, task: str) -> Origin: ...
    def progress(self, task: str) -> TaskProgress: ...
    def acceptance_state(self, result: str) -> AcceptanceState: ...


class LocalBackend:
    """A `Backend` on a log that this process has opened."""

    has_token = False

    def __init__(self, log: Callable[[], Log], engine: Engine, writer: str = "recorder") -> None:
        self._log, self._engine, self._writer = log, engine, writer

    def append(self, events: Sequence[Event], only_if: ExpectedVersions | None = None) -> None:
        self._log().append(events, writer=self._writer, only_if=only_if)

    def keep(self, task: str, content: bytes) -> Evidence:
        return self._log().keep_evidence(content, task=task, writer=self._writer)

    def origin(self, task: str) -> Origin:
        with self._log().snapshot() as log:
            if not (starts := events_of(TaskStarted, log.standing([task], "task.started"))):
                raise NotFound(f"the start of task {task} is not in this ledger")
            setting = {name: getattr(starts[0], name) for name in INHERITED}
            return Origin(starts[0].agent, starts[0].parent, setting, ceiling_of(log, task))

    def progress(self, task: str) -> TaskProgress:
        with self._log().snapshot() as log:
            records = log.standing([task], "task.revised", "task.ended", "event.retracted")
        revisions = [
            TaskRevision(record.event_id, revised.instructions, revised.label, revised.parent_revision)
            for record in records
            if (revised := record.event_as(TaskRevised))
        ]
        named = {retraction.event for retraction in events_of(EventRetracted, records)}
        kinds = [record.kind for record in records if record.kind != "event.retracted"]
        is_running = kinds[-1:] != ["task.ended"]
        return TaskProgress(revisions, is_running, sorted(named - {each.id for each in revisions}))

    def acceptance_state(self, result: str) -> AcceptanceState:
        with self._log().snapshot() as log:
            record = find_result(log, result)
        return acceptance_state(self._log(), self._engine, record)
