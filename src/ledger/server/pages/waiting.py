"""The results in the review queue."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ledger.entry_fields import time_in
from ledger.readmodel.database import AMONG, among
from ledger.readmodel.findings import refresh_findings
from ledger.readmodel.model import ReadModel
from ledger.server.pages.origins import Origin, origins

_WAITING = "SELECT waiting.*, agent, runtime FROM waiting JOIN tasks USING (task) ORDER BY position"
_DOUBTFUL = f"""
    SELECT position, task, agent, runtime, NULL AS delivered, NULL AS change
    FROM doubtful JOIN tasks USING (task) WHERE position IN {AMONG} ORDER BY position
"""


@dataclass(frozen=True, kw_only=True)
class WaitingResult:
    """A result that is late or may be, and waits for a verdict."""

    position: int
    task: str
    agent: str | None
    runtime: str | None
    time: datetime | None
    text: str | None
    delivered: bool | None
    change: str | None
    """What was said after it was asked for."""
    is_certain: bool
    """False if it only may be late. `delivered` and `change` are then not looked up."""
    origin: Origin | None


def waiting_results(model: ReadModel) -> list[WaitingResult]:
    model.refresh()
    return _with_texts(model, model.rows(_WAITING))


def doubtful_tasks(model: ReadModel) -> dict[int, str]:
    """The task of each result that may be late, by position. A ledger of spans can have very many."""
    model.refresh()
    refresh_findings(model)
    return dict(map(tuple, model.rows("SELECT position, task FROM doubtful ORDER BY position")))


def doubtful_results(model: ReadModel, positions: Iterable[int]) -> list[WaitingResult]:
    return _with_texts(model, model.rows(_DOUBTFUL, among(positions)))


def _with_texts(model: ReadModel, rows: list[sqlite3.Row]) -> list[WaitingResult]:
    origin_of = origins(model, (row["task"] for row in rows))
    with model.log.snapshot() as log:
        records = log.at_each({row[name] for row in rows for name in ("position", "change")} - {None})
    return [
        WaitingResult(
            **{name: row[name] for name in ("position", "task", "agent", "runtime")},
            time=time_in(records[row["position"]].entry),
            text=records[row["position"]].answer,
            delivered=None if row["delivered"] is None else bool(row["delivered"]),
            change=None if row["change"] is None else records[row["change"]].instructions,
            is_certain=row["change"] is not None,
            origin=origin_of.get(row["task"]),
        )
        for row in rows
    ]
