"""A task in a list. Unlike a trace, it holds no event models, which take long to import."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ledger.entry_fields import Status

InstructionsState = Literal["readable", "opaque", "not_captured", "erased"]
TaskStatus = Status | Literal["running", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Identity:
    """The fields that `TaskSummary` and `Trace` share."""

    task: str
    parent: str | None
    agent: str | None
    role: str | None
    runtime: str | None
    source_id: str | None
    status: TaskStatus
    project: str | None
    person: str | None
    started_at: datetime | None
    title: str | None
    """What the runtime or its user calls the session."""


@dataclass(frozen=True, kw_only=True)
class TaskSummary(Identity):
    """One line of `ledger tasks`."""

    purpose: str | None
    """How its parent described the work."""
    instructions: str | None
    """Its first instructions."""
    instructions_state: InstructionsState | None
    results: int
    late_results: int
    maybe_late_results: int
    """Results of which the record cannot tell whether they are late."""
    unreconciled: int
    """Results that are late for more than an "ok", and that no verdict covers."""
