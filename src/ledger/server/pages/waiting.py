"""The results in the review queue."""

from dataclasses import dataclass
from datetime import datetime

from ledger.entry_fields import time_in
from ledger.readmodel.model import ReadModel

_WAITING = "SELECT waiting.*, agent, runtime FROM waiting JOIN tasks USING (task) ORDER BY position"


@dataclass(frozen=True, kw_only=True)
class WaitingResult:
    """A late result that waits for a verdict."""

    position: int
    task: str
    agent: str | None
    runtime: str | None
    time: datetime | None
    text: str | None
    delivered: bool | None
    change: str | None
    """What was said after it was asked for."""


def waiting_results(model: ReadModel) -> list[WaitingResult]:
    model.refresh()
    rows = model.rows(_WAITING)
    with model.log.snapshot() as log:
        records = log.at_each(row[name] for row in rows for name in ("position", "change"))
    return [
        WaitingResult(
            **{name: row[name] for name in ("position", "task", "agent", "runtime")},
            time=time_in(records[row["position"]].entry),
            text=records[row["position"]].answer,
            delivered=None if row["delivered"] is None else bool(row["delivered"]),
            change=records[row["change"]].instructions,
        )
        for row in rows
    ]
