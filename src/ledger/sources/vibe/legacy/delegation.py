"""What a parent's `task` call says about the child."""

from dataclasses import dataclass, replace
from typing import Any

from ledger.events import ResultReturned, TaskEnded, TaskRevised, TaskSpawned, TaskStarted
from ledger.sources.reader import Reading
from ledger.sources.records import as_name
from ledger.sources.vibe.legacy.outcomes import Report
from ledger.sources.vibe.legacy.transcript import Transcript
from ledger.sources.vibe.task import FRESH, RUNTIME, Place, Task

# A child has one instruction and one end, so the parent can name them without reading the child's log.
BRIEF = "brief"
END = "end"
AFTER_ALL_MESSAGES = (2,)
_DEFAULT_AGENT = "explore"


@dataclass(frozen=True)
class Call:
    """A tool call in a transcript."""

    id: str
    record: str
    """Unique in the session, which the model's own id need not be."""
    name: str
    arguments: Any
    place: Place
    revision: str | None


class Delegation:
    def __init__(self, parent: Transcript, call: Call) -> None:
        self._parent = parent
        self._call = call
        link = parent.children.get(call.id)
        self.has_log = link is not None
        self.child = Task(link["session_id"]) if link else Task(parent.id, call.record)

    @property
    def agent(self) -> str | None:
        return as_name(self._call.arguments.get("agent", _DEFAULT_AGENT))

    def spawned(self) -> Reading:
        task, call = self._parent.task, self._call
        yield TaskSpawned(
            **task.header("task.spawned", call.record, call.place.then(1)),
            child=self.child.id,
            agent=self.agent,
            call=task.event("tool.called", call.record),
            parent_revision=call.revision,
            context=FRESH,
            background=False,
        )

    def unlogged_start(self) -> Reading:
        """Stand in for the log of a child that has none."""
        parent, call = self._parent, self._call
        yield TaskStarted(
            **self.child.header("task.started", BRIEF, replace(call.place, order=(0,))),
            runtime=RUNTIME,
            agent=self.agent,
            role=self.agent,
            parent=parent.task.id,
            project=parent.project,
            branch=parent.meta.get("git_branch"),
            commit=parent.meta.get("git_commit"),
            person=as_name(parent.meta.get("username")),
        )
        yield TaskRevised(
            **self.child.header("task.revised", BRIEF, replace(call.place, order=(1,))),
            instructions=call.arguments["task"],
            author="agent",
            call=parent.task.event("tool.called", call.record),
            parent_revision=call.revision,
        )

    def reported(self, report: Report, place: Place) -> Reading:
        """These events have no fingerprints: the call's `tool.returned` has the one for this line."""
        place = replace(place, order=AFTER_ALL_MESSAGES)
        if report.text:
            yield ResultReturned(
                **self.child.header("result.returned", END, place.then(1)),
                text=report.text,
                complete=report.complete,
                revision=self.child.revision(BRIEF),
            )
        yield TaskEnded(
            **self.child.header("task.ended", END, place.then(2)),
            status="failed" if report.failure else "completed",
            reason=report.failure,
        )

    def interrupted(self, place: Place) -> Reading:
        place = replace(place, order=AFTER_ALL_MESSAGES)
        yield TaskEnded(**self.child.header("task.ended", END, place.then(2)), status="interrupted")
