"""Records that an instruction was wrong."""

from ledger.errors import InvalidEvent
from ledger.events import RevisionWithdrawn
from ledger.events.parsing import validating
from ledger.incidents.instructions import instruction_at
from ledger.store import Log


def withdraw(log: Log, position: int, *, reason: str, person: str | None) -> tuple[int, bool]:
    """Return the position of its withdrawal, and whether that is new. A second one is not recorded."""
    if not reason.strip():
        raise InvalidEvent("reason: is empty; say what was wrong with the instruction")
    said = instruction_at(log, position)
    with log.snapshot() as snapshot:
        for earlier in snapshot.standing([said.task], "revision.withdrawn"):
            if earlier.entry["revision"] == said.event_id:
                return earlier.position, False
    with validating():
        event = RevisionWithdrawn(task=said.task, revision=said.event_id, reason=reason, person=person)
    return log.append([event], writer="recorder")[0].position, True
