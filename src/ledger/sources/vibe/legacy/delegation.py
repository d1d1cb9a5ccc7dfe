"""The items that a parent's `task` call gives about the child, in Vibe 2.x."""

from dataclasses import replace

from ledger.sources.records import as_name
from ledger.sources.transcript.items import (
    Answered,
    Called,
    Delegated,
    Instructed,
    Item,
    Items,
    Place,
    Relayed,
    Started,
    TurnEnded,
)
from ledger.sources.vibe.legacy.outcomes import Report
from ledger.sources.vibe.legacy.transcript import Transcript
from ledger.sources.vibe.task import FRESH, RUNTIME, task_of

# A child has one instruction and one end, so the parent can name them without reading the child's log.
BRIEF = "brief"
END = "end"
AFTER_ALL_MESSAGES = (2,)
_DEFAULT_AGENT = "explore"


class Delegation:
    """One call of the `task` tool, and the child that it made."""

    def __init__(self, parent: Transcript, given_id: str, call: Called) -> None:
        self._parent, self._call = parent, call
        link = parent.children.get(given_id)
        self.has_log = link is not None
        self.child = task_of(link["session_id"]) if link else task_of(parent.id, call.record)

    @property
    def agent(self) -> str | None:
        return as_name(self._call.arguments.get("agent", _DEFAULT_AGENT))

    def spawned(self) -> Delegated:
        call = self._call
        return Delegated(
            call.record,
            call.place.then(1),
            call=call.record,
            child=self.child,
            context=FRESH,
            facts={"agent": self.agent, "background": False},
            under=call.under,
            log="apart",
        )

    def unlogged_start(self) -> Items:
        """Yield the start and the brief of a child that has no log."""
        parent, call = self._parent, self._call
        facts = {"runtime": RUNTIME, "agent": self.agent, "role": self.agent, **parent.environment_facts}
        yield self.of_child(Started(BRIEF, replace(call.place, order=(0,)), facts=facts, parent=parent.task))
        place, brief = replace(call.place, order=(1,)), call.arguments["task"]
        yield self.of_child(
            Instructed(BRIEF, place, text=brief, author="agent", call=call.record, sent_under=call.under)
        )

    def reported(self, report: Report, place: Place) -> Items:
        """Yield the child's answer and end. They have no fingerprints: the call's result covers this line."""
        place = replace(place, order=AFTER_ALL_MESSAGES)
        if report.text:
            yield self.of_child(
                Answered(END, place.then(1), text=report.text, complete=report.complete, under=BRIEF)
            )
        ended = TurnEnded(END, place.then(2), status="failed" if report.failure else "completed")
        yield self.of_child(replace(ended, reason=report.failure))

    def interrupted(self, place: Place) -> Relayed:
        return self.of_child(
            TurnEnded(END, replace(place, order=AFTER_ALL_MESSAGES).then(2), status="interrupted")
        )

    def of_child(self, item: Item) -> Relayed:
        return Relayed(self.child, item, only_source=True)
