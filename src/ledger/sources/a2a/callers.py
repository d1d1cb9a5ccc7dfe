"""The calling side of a delegation, which A2A itself does not name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ledger.events import Event, TaskRevised, TaskStarted, event_id, task_id
from ledger.sources.a2a.clock import Timestamp
from ledger.sources.a2a.extension import Delegation
from ledger.sources.a2a.servers import Server
from ledger.sources.reader import Recorded
from ledger.sources.records import as_name

RUNTIME = "a2a"


def unknown_revision(task: str) -> str:
    """A revision id that no event has. Leaving it out would mean "the one in force", which is a guess."""
    return event_id(task, "task.revised", "unknown")


@dataclass(frozen=True)
class RecordedCaller:
    """A caller that is a task of this ledger, with its own start, revisions and order."""

    task: str

    def start_events(self, at: Timestamp, terms: Delegation | None = None) -> Iterator[Event]:
        return iter(())

    def revision(self, terms: Delegation) -> str:
        return terms.parent.split(":")[2] if terms.parent else unknown_revision(self.task)

    def header(self, at: Timestamp, *place: int) -> dict[str, Any]:
        return at.header() | {"task": self.task, "order": None}


@dataclass(frozen=True)
class InferredCaller:
    """A placeholder task for whoever uses one context of one server. Each new label is a revision."""

    server: Server
    context: str | None
    message: str | None = None
    """Without a context, nothing says that two messages have the same caller."""

    @property
    def task(self) -> str:
        scope = ("context", self.context) if self.context else ("sender", self.message or "")
        return task_id(RUNTIME, self.server.address, *scope)

    def start_events(self, at: Timestamp, terms: Delegation | None = None) -> Iterator[Event]:
        yield TaskStarted(
            **at.opening_header(),
            task=self.task,
            id=event_id(self.task, "task.started"),
            basis="inferred",
            agent="inferred-caller",
            runtime=RUNTIME,
            source_id=as_name(self.context),
            conversation=as_name(self.context),
        )
        if terms and terms.revision is not None:
            yield TaskRevised(
                **self.header(at, 0),
                id=self.revision(terms),
                label=terms.revision,
                instructions_state="not_captured",
            )

    def revision(self, terms: Delegation) -> str:
        if terms.revision is None:
            return unknown_revision(self.task)
        return event_id(self.task, "task.revised", "label", terms.revision)

    def header(self, at: Timestamp, *place: int) -> dict[str, Any]:
        return at.header(*place) | {"task": self.task}


Caller = RecordedCaller | InferredCaller


def declared_caller(terms: Delegation, recorded: Recorded) -> RecordedCaller | None:
    """The caller that the terms name.

    Only if the ledger has that revision, so that no peer can invent one.
    """
    if not terms.parent:
        return None
    _, task, revision = terms.parent.split(":")
    entry = recorded(revision)
    return (
        RecordedCaller(task) if entry and (entry["task"], entry["kind"]) == (task, "task.revised") else None
    )
