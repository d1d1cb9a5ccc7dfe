"""Who a thread is, as its rollout's first record says, and what each of its events needs."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from ledger.events import Source, ids
from ledger.sources.reader import Header
from ledger.sources.records import Record, as_name, lookup

RUNTIME = "codex"


def task_of(thread: str) -> str:
    return ids.task_id(RUNTIME, thread)


@dataclass(frozen=True)
class Thread:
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

    def goes_by(self, name: str) -> bool:
        return name in (self.id, self.address) or (self.address or "").endswith(f"/{name}")

    @classmethod
    def of(cls, meta: Record) -> Self:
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
        )


@dataclass(frozen=True)
class Line:
    """A record of a thread, and where it stands: on disk, in time, and in the task's order."""

    task: str
    path: Path
    number: int
    time: datetime | None
    order: tuple[int, ...]
    type: str
    """The record's type, followed by those of its payload and item: `event_msg/item_completed/Plan`."""
    payload: Record
    turn: str
    """The turn that began last."""

    @property
    def moment(self) -> str:
        """Stands in for the id of a record that has none."""
        return f"{self.turn}/{self.time}"

    def event(self, kind: str, record: str) -> str:
        return ids.event_id(self.task, kind, record)

    def header(self, kind: str, record: str, *settled: object, step: int = 1) -> Header:
        """The fields that all events share. `settled` is what the source may never change again."""
        fingerprint = ids.digest(settled) if settled else None
        return Header(
            task=self.task,
            id=self.event(kind, record),
            time=self.time,
            order=(*self.order, step),
            source=Source(path=str(self.path), line=self.number, fingerprint=fingerprint),
        )
