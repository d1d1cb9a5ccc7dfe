"""How a result stands against the instructions that are in force right now."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from ledger.chain.engine import Engine
from ledger.chain.queries import query
from ledger.config.policy import Policy
from ledger.errors import NotFound
from ledger.events import Verdict
from ledger.store import ExpectedVersions, Log, Record, Snapshot
from ledger.store.outlines import Outline

# Only these can change the state. Tool calls cannot, so a busy task never forces a retry.
_DECISIVE_KINDS = (
    "task.revised",
    "result.reconciled",
    "event.retracted",
    "events.dropped",
    "entry.confirmed",
)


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
    needs_human: bool = False
    """Whether it has an agent's verdict, while the policy requires a person's."""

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
    with log.snapshot() as snapshot:
        chain = {
            task: log.outlines.of(snapshot, task) for task in (result.task, *snapshot.ancestors(result.task))
        }
        condition = ExpectedVersions({task: each.entries for task, each in chain.items()}, _DECISIVE_KINDS)
        if links := _plain_links(snapshot, chain, result):
            judge = next((link for link in links[1:] if link.delivered), links[:2][-1]).task
            return AcceptanceState(
                result.id, links, result.entry.get("complete"), None, False, judge, condition
            )
        records = log.outlines.excerpt(snapshot, chain, [result.task])
    # Only here has the policy a bearing, so a broken one stops no other acceptance.
    by_agent = any(
        each.kind == "result.reconciled" and each.entry.get("author") != "human" for each in records
    )
    needs_human = by_agent and Policy.load(log.home).require_human_verdict
    return state_by_sql(engine, result, records, condition, needs_human=needs_human)


def state_by_sql(
    engine: Engine,
    result: Record,
    records: Iterable[Record],
    condition: ExpectedVersions,
    *,
    needs_human: bool = False,
) -> AcceptanceState:
    (rows,) = engine.ask(
        (query("questions/acceptance"),),
        records,
        {"result": result.event_id},
        require_human_verdict=needs_human,
    )
    if not rows:
        raise NotFound(f"result {result.event_id} was retracted, or needs confirmation")
    links, row = [CurrentLink(*(row[field.name] for field in fields(CurrentLink))) for row in rows], rows[0]
    return AcceptanceState(
        result=result.event_id,
        links=links,
        complete=result.entry.get("complete"),
        verdict=row["verdict"],
        lacks_revisions=row["lacks_revisions"],
        judge=row["judge"] or links[:2][-1].task,
        holds_while=condition,
        needs_human=needs_human,
    )


def _plain_links(log: Snapshot, chain: dict[str, Outline], result: Record) -> list[CurrentLink] | None:
    """The chain as a recorder usually leaves it, where each link names the next and nothing has a verdict.

    This is a short cut: the SQL takes as long as fifty appends. It gives up on anything else, and a property
    test holds it to the SQL.
    """
    if result.content.get("envelope", {}).get("revision") is not None:
        return None
    links, named = [], result.entry.get("revision")
    for task, outline in chain.items():
        if not outline.is_plain or len(outline.starts) != 1 or named not in outline.revisions:
            return None
        number, position = outline.revisions[named]
        newest_id, (newest, newest_position) = next(reversed(outline.revisions.items()))
        seen = outline.about.get(result.id, [])
        records = log.at_each([outline.starts[0], position, newest_position, *seen])
        start, kinds = records[outline.starts[0]].entry, {records[each].kind for each in seen}
        if "agent" not in start or "basis" in start or not kinds <= {"result.delivered", "result.accepted"}:
            return None
        asked, latest = records[position].instructions, records[newest_position].instructions
        links.append(
            CurrentLink(
                task, start["agent"], number, asked, newest, newest_id, latest, bool(seen), newest > number
            )
        )
        named = records[position].entry.get("parent_revision")
    return links
