"""The identity of a Codex thread, from its rollout's first record."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ledger import ids
from ledger.sources.json_lines import read_lines
from ledger.sources.reader import Caveat, Problem
from ledger.sources.records import SHAPE_ERRORS, Record, Unreadable, as_name, as_time, describe, lookup

RUNTIME = "codex"


def task_of(thread: str) -> str:
    return ids.task_id(RUNTIME, thread)


@dataclass(frozen=True)
class Thread:
    """A Codex thread: one agent, with its parent, its names and its project."""

    id: str
    parent: str | None
    forked_from: str | None
    agent: str | None
    role: str | None
    address: str | None
    """What other agents call it in v2, such as `/root/finder`."""
    project: str | None
    subagent: bool
    spawned: bool
    """Whether an agent made it. Codex also makes subagents of its own, such as reviewers."""
    began: int
    """When this rollout began, in Unix milliseconds. A revert continues a thread in a new rollout."""

    @classmethod
    def of(cls, first: Record) -> Self:
        meta, began = first["payload"], as_time(first.get("timestamp"))
        origin = lookup(meta, "source", "subagent")
        spawn = lookup(origin, "thread_spawn") or {}
        address, role = spawn.get("agent_path"), spawn.get("agent_role")
        name = (address or "").rpartition("/")[2] or role or spawn.get("agent_nickname")
        return cls(
            id=meta["id"],
            parent=as_name(spawn.get("parent_thread_id") or meta.get("parent_thread_id")),
            forked_from=meta.get("forked_from_id"),
            agent=as_name(name or lookup(origin, "other") or origin) if origin else "main",
            role=as_name(role),
            address=address,
            project=meta.get("cwd"),
            subagent=bool(origin),
            spawned=bool(spawn),
            began=round(began.timestamp() * 1000) if began else 0,
        )


def read_thread(path: Path) -> Thread | None:
    """The thread of a rollout.

    None until its first line is written. Raises `Unreadable` if that is damaged.
    """
    match next(read_lines(path), None):
        case None | Caveat():
            return None
        case _, {"type": "session_meta", "payload": {"id": str()}} as first:
            try:
                return Thread.of(first)
            except SHAPE_ERRORS as error:
                cause = describe(error)
        case other:
            cause = other.cause if isinstance(other, Problem) else "not a session_meta"
    # A later `session_meta` would be a copy of an ancestor's, so it is no substitute.
    raise Unreadable(path, 1, f"{cause}; without it, the thread's own records cannot be told from copies")
