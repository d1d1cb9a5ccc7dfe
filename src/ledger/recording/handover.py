"""Hands a task to another thread or process as a string, and reads back what a handle needs to know."""

import re
from typing import NamedTuple

from ledger.errors import NotFound
from ledger.events import Authority
from ledger.events.ceilings import within
from ledger.recording.tracing import TRACEPARENT, TraceContext
from ledger.store import Record, Snapshot

_TOKEN = re.compile(rf"ledger1:([0-9a-f]{{32}}):([0-9a-f]{{32}})(?::({TRACEPARENT}))?")


class Grant(NamedTuple):
    """What a task was allowed when it began."""

    authority: Authority | None
    delegable: Authority | None

    def ceiling(self, above: Authority | None) -> Authority | None:
        """What the task may hand on: by default what it may use, and never more for being left unsaid."""
        stated = self.delegable or self.authority
        return within(stated, above) if stated else above


def token_for(task: str, revision: str, trace: TraceContext | None) -> str:
    """Only ids travel. Authority is read from the log, so a token cannot claim more."""
    return f"ledger1:{task}:{revision}" + (f":{trace.traceparent}" if trace else "")


def read_token(token: str) -> tuple[str, str, TraceContext | None]:
    """The task, the revision that it was handed over under, and the trace that it was part of."""
    match = _TOKEN.fullmatch(token.strip())
    if not match:
        raise NotFound(f"{token!r:.80} is not a string from Task.handover()")
    return match[1], match[2], TraceContext.parse(match[3]) if match[3] else None


def ceiling_of(log: Snapshot, task: str) -> Authority | None:
    ceiling = None
    line = [*reversed(log.ancestors(task)), task]
    beginnings = (
        record for record in log.outline(line) if record.entry["kind"] in ("task.started", "task.spawned")
    )
    for record in beginnings:
        if record.entry.get("child", record.entry["task"]) in line:
            stated = (record.fields.get(name) for name in Grant._fields)
            ceiling = Grant(*(fields and Authority.model_validate(fields) for fields in stated)).ceiling(
                ceiling
            )
    return ceiling


def events_of(log: Snapshot, task: str, *kinds: str) -> list[Record]:
    return [record for record in log.outline([task]) if record.entry["kind"] in kinds]
