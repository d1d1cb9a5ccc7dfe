"""How a result stands against the instructions that are in force right now."""

from dataclasses import dataclass, fields
from typing import Any

from ledger.chain.engine import Engine
from ledger.chain.queries import query
from ledger.errors import NotFound
from ledger.events import Verdict
from ledger.store import ExpectedVersions, Log, Record

# Only these can change the state. Tool calls cannot, so a busy task never forces a retry.
_DECISIVE_KINDS = ("task.revised", "result.reconciled", "event.retracted", "events.dropped")


@dataclass(frozen=True)
class CurrentLink:
    """One task in a result's chain: the revision that the result was produced under, and the newest."""

    task: str
    agent: str | None
    revision: int | None
    instructions: str | None
    newest: int
    newest_id: str | None
    newest_instructions: str | None
    delivered: bool
    """Whether this task has seen the result."""
    unreconciled: bool
    """Whether there is a newer revision than both the result's and the verdict's."""


@dataclass(frozen=True)
class AcceptanceState:
    """All that decides whether a result can be accepted now.

    `holds_while` is the append condition under which this stays true.
    """

    result: str
    links: list[CurrentLink]
    """From the result's own task to the top."""
    complete: bool | None
    verdict: Verdict | None
    lacks_revisions: bool
    """Whether a recorder has dropped instructions in the chain, with no verdict since."""
    judge: str
    """The task whose verdict stands, else the one that saw it, else the parent or a top task itself."""
    holds_while: ExpectedVersions

    def newest_revisions(self) -> dict[str, str]:
        return {link.task: link.newest_id for link in self.links if link.newest_id}

    def judged_by(self, task: str) -> dict[str, Any]:
        """The fields with which an event of this task names the result and the revisions in force."""
        in_force = self.newest_revisions()
        return {
            "task": task,
            "result": self.result,
            "revision": in_force.pop(task, None),
            "in_force": in_force,
        }


def acceptance_state(log: Log, engine: Engine, result: Record) -> AcceptanceState:
    wanted = {"result": result.event_id}
    with log.snapshot() as snapshot:
        chain = [result.task, *snapshot.ancestors(result.task)]
        records = snapshot.outline(chain)
        last_numbers = {task: snapshot.last_number(task) for task in chain}
    (rows,) = engine.ask((query("questions/acceptance"),), records, wanted)
    if not rows:
        raise NotFound(f"result {wanted['result']} was retracted")
    links, row = [CurrentLink(*(row[field.name] for field in fields(CurrentLink))) for row in rows], rows[0]
    judge = row["judge"] or links[:2][-1].task
    return AcceptanceState(
        result=wanted["result"],
        links=links,
        complete=result.entry.get("complete"),
        verdict=row["verdict"],
        lacks_revisions=row["lacks_revisions"],
        judge=judge,
        holds_while=ExpectedVersions(last_numbers, _DECISIVE_KINDS),
    )
