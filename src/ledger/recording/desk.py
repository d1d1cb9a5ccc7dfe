"""All that a recorder needs of a log, whether it opens the log itself or asks a server."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ledger.analysis.engine import Engine
from ledger.analysis.names import find_result
from ledger.analysis.standing import Standing, standing
from ledger.errors import NotFound
from ledger.events import Authority, Event, Evidence
from ledger.events.versions import event_id_of
from ledger.recording.handover import ceiling_of
from ledger.store import Log, Unchanged

# A child runs where its parent does, for the same person.
INHERITED = ("runtime", "conversation", "project", "branch", "commit", "person", "host")


@dataclass
class Told:
    """One revision."""

    id: str
    instructions: str | None = None
    label: str | None = None
    parent_revision: str | None = None


@dataclass(frozen=True)
class Progress:
    revisions: list[Told]
    is_running: bool
    retracted: list[str]
    """The ids of its events that were withdrawn, and not corrected."""


@dataclass(frozen=True)
class Origin:
    """How a task began."""

    agent: str | None
    parent: str | None
    setting: dict[str, Any]
    ceiling: Authority | None


class Desk(Protocol):
    def append(self, events: Sequence[Event], only_if: Unchanged | None = None) -> None: ...
    def keep(self, task: str, content: bytes) -> Evidence: ...
    def origin(self, task: str) -> Origin: ...
    def progress(self, task: str) -> Progress: ...
    def standing(self, result: str) -> Standing: ...


class LocalDesk:
    def __init__(self, log: Callable[[], Log], engine: Engine, writer: str = "recorder") -> None:
        self._log, self._engine, self._writer = log, engine, writer

    def append(self, events: Sequence[Event], only_if: Unchanged | None = None) -> None:
        self._log().append(events, writer=self._writer, only_if=only_if)

    def keep(self, task: str, content: bytes) -> Evidence:
        return self._log().keep_evidence(content, task=task, writer=self._writer)

    def origin(self, task: str) -> Origin:
        with self._log().snapshot() as log:
            if not (starts := log.standing([task], "task.started")):
                raise NotFound(f"the start of task {task} is not in this ledger")
            started = starts[0].fields
            setting = {name: started.get(name) for name in INHERITED}
            return Origin(started.get("agent"), started.get("parent"), setting, ceiling_of(log, task))

    def progress(self, task: str) -> Progress:
        with self._log().snapshot() as log:
            records = log.standing([task], "task.revised", "task.ended", "event.retracted")
        events = [record.fields for record in records if record.entry["kind"] != "event.retracted"]
        revisions = [
            Told(
                event_id_of(event),
                event.get("instructions"),
                event.get("label"),
                event.get("parent_revision"),
            )
            for event in events
            if event["kind"] == "task.revised"
        ]
        named = {record.entry["event"] for record in records if record.entry["kind"] == "event.retracted"}
        is_running = not events or events[-1]["kind"] != "task.ended"
        return Progress(revisions, is_running, sorted(named - {told.id for told in revisions}))

    def standing(self, result: str) -> Standing:
        with self._log().snapshot() as log:
            record = find_result(log, result)
        return standing(self._log(), self._engine, record)
