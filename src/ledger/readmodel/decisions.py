"""The history of findings: each acknowledgement, correction and reopening."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ledger.chain.scope import Scope
from ledger.entry_fields import time_in
from ledger.readmodel.database import AMONG, among
from ledger.readmodel.model import ReadModel
from ledger.store import Record

Outcome = Literal["acknowledged", "corrected", "reopened"]

_DECISIONS = f"SELECT position, stands FROM acknowledgements WHERE finding IN {AMONG} ORDER BY position"
_DECIDED = "SELECT DISTINCT finding FROM acknowledgements JOIN scope USING (task) WHERE active"


@dataclass(frozen=True, kw_only=True)
class Decision:
    """One step in a finding's history."""

    position: int
    finding: str
    rule: str
    task: str
    outcome: Outcome
    person: str | None
    reason: str | None
    time: datetime | None
    writer: str
    retracted: bool


def decisions_on(model: ReadModel, findings: Collection[str]) -> list[Decision]:
    """All that was decided about the findings with these ids, oldest first."""
    model.refresh()
    stands = dict(map(tuple, model.rows(_DECISIONS, among(findings))))
    with model.log.snapshot() as log:
        records = log.at_each(stands)
    decisions, is_closed = [], dict[str, bool]()
    for position in stands:
        record = records[position]
        finding = record.entry["finding"]
        outcome = _outcome(record, was_closed=is_closed.get(finding, False))
        if stands[position]:
            is_closed[finding] = outcome != "reopened"
        decisions.append(
            Decision(
                position=position,
                finding=finding,
                rule=record.entry["rule"],
                task=record.task,
                outcome=outcome,
                person=record.content.get("person"),
                reason=record.content.get("reason"),
                time=time_in(record.entry),
                writer=record.writer,
                retracted=not stands[position],
            )
        )
    return decisions


def decisions_in(model: ReadModel, scope: Scope) -> list[Decision]:
    """All that was decided about findings of the tasks that were at work in the scope, oldest first."""
    model.refresh()
    model.fill_scope(scope, below_agent=True)
    return decisions_on(model, model.column(_DECIDED))


def _outcome(record: Record, *, was_closed: bool) -> Outcome:
    if record.kind == "finding.reopened":
        return "reopened"
    return "corrected" if was_closed else "acknowledged"
