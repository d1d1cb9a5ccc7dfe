"""Which session a task belongs to, in words that a person recognises."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ledger.chain.engine import Engine
from ledger.chain.summary import InstructionsState
from ledger.errors import StorageError
from ledger.readmodel.database import AMONG, among
from ledger.readmodel.model import ReadModel, read
from ledger.store import Log

_ORIGINS = f"""
    SELECT
        own.task, own.agent, own.purpose, own.top,
        top.title, top.instructions, top.instructions_state, top.project
    FROM tasks AS own LEFT JOIN tasks AS top ON top.task = own.top
    WHERE own.task IN {AMONG}
"""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """A task's agent and purpose, and the title, first instructions and project of its top task."""

    task: str
    agent: str | None
    purpose: str | None
    top: str
    title: str | None
    instructions: str | None
    instructions_state: InstructionsState | None
    project: str | None

    @property
    def folder(self) -> str:
        """The last two parts of the project's path, since the last alone may be "1" or "src"."""
        return "/".join(re.findall(r"[^/\\]+", self.project or "")[-2:]) or "/"


def origins(model: ReadModel, tasks: Iterable[str]) -> dict[str, Origin]:
    wanted = set(tasks)
    model.refresh_some(wanted)
    return {row["task"]: Origin(**row) for row in model.rows(_ORIGINS, among(wanted))}


def origin_at_hand(log: Log, engine: Engine, task: str) -> Origin | None:
    """One task's origin. None if it would mean waiting for another reader, or the family is damaged."""
    try:
        return read(log, engine, partial(origins, tasks=[task]), wait=False).get(task)
    except (BlockingIOError, StorageError):
        return None
