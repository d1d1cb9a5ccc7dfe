"""Legal holds. One protects a task and all below it from erasure, until it is released."""

from dataclasses import dataclass

from ledger.chain.names import find_task
from ledger.errors import InvalidEvent, NotFound
from ledger.events import HoldPlaced, HoldReleased
from ledger.store import Log, Snapshot


@dataclass(frozen=True)
class Hold:
    """A legal hold that is in force."""

    task: str
    position: int
    reason: str | None
    person: str | None


def holds(log: Snapshot) -> list[Hold]:
    """The holds in force, oldest first.

    Any writer may retract an event, so a retraction can restore a hold but never lift one.
    """
    standing: list[Hold] = []
    for record in log.of_kind("hold.%"):
        task = record.task
        if record.needs_confirmation and record not in log.standing([task], record.kind):
            continue
        if record.kind == "hold.placed":
            standing.append(
                Hold(task, record.position, record.content.get("reason"), record.content.get("person"))
            )
        elif record.position in (each.position for each in log.standing([task], "hold.released")):
            standing = [hold for hold in standing if hold.task != task]
    return standing


def place(log: Log, name: str, *, reason: str, person: str | None) -> None:
    with log.snapshot() as snapshot:
        task = find_task(snapshot, name)
    log.append([HoldPlaced(task=task, reason=require_reason(reason), person=person)], writer="recorder")


def release(log: Log, name: str, *, reason: str, person: str | None) -> None:
    with log.snapshot() as snapshot:
        task = find_task(snapshot, name)
        if all(hold.task != task for hold in holds(snapshot)):
            raise NotFound(f"no hold was placed on task {task} itself. `ledger hold` lists them.")
    log.append([HoldReleased(task=task, reason=require_reason(reason), person=person)], writer="recorder")


def require_reason(reason: str) -> str:
    if not reason.strip():
        raise InvalidEvent("reason: is empty; the log has to say why")
    return reason
