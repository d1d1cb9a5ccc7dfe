"""How a result stands against the instructions that are in force right now."""

from dataclasses import dataclass, fields
from typing import Any

from ledger.analysis.duck import query
from ledger.analysis.engine import Engine
from ledger.errors import NotFound
from ledger.events import Verdict
from ledger.events.versions import event_id_of
from ledger.store import Log, Record, Unchanged

# Only these can change a standing. Tool calls cannot, so a busy task never forces a retry.
_DECISIVE_KINDS = ("task.revised", "result.reconciled", "event.retracted", "events.dropped")


@dataclass(frozen=True)
class CurrentLink:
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
class Standing:
    result: str
    links: list[CurrentLink]
    """From the result's own task to the top."""
    complete: bool | None
    verdict: Verdict | None
    lacks_revisions: bool
    """Whether a recorder has dropped instructions in the chain, with no verdict since."""
    judge: str
    """The task whose verdict stands, else the one that saw it, else the parent or a top task itself."""
    holds_while: Unchanged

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


def standing(log: Log, engine: Engine, result: Record) -> Standing:
    wanted = {"result": event_id_of(result.entry)}
    with log.snapshot() as snapshot:
        chain = [result.entry["task"], *snapshot.ancestors(result.entry["task"])]
        records = snapshot.outline(chain)
        last_numbers = {task: snapshot.last_number(task) for task in chain}
    (rows,) = engine.ask((query("standing"),), records, wanted)
    if not rows:
        raise NotFound(f"result {wanted['result']} was retracted")
    links, row = [CurrentLink(*(row[field.name] for field in fields(CurrentLink))) for row in rows], rows[0]
    judge = row["judge"] or links[:2][-1].task
    losses = [record.position for record in records if _drops_revisions(record)]
    return Standing(
        result=wanted["result"],
        links=links,
        complete=result.entry.get("complete"),
        verdict=row["verdict"],
        lacks_revisions=any(position > (row["verdict_position"] or -1) for position in losses),
        judge=judge,
        holds_while=Unchanged(last_numbers, _DECISIVE_KINDS),
    )


def _drops_revisions(record: Record) -> bool:
    return record.entry["kind"] == "events.dropped" and bool(record.entry.get("revisions"))
