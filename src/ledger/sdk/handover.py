"""Hands a task to another thread or process as a string, and reads back what a handle needs to know."""

import re
from functools import reduce
from typing import NamedTuple

from ledger.errors import NotFound
from ledger.events import Authority, TaskDescribed, TaskSpawned, TaskStarted
from ledger.events.ceilings import within
from ledger.sdk.tracing import TRACEPARENT, TraceContext
from ledger.store import Snapshot

_TOKEN = re.compile(rf"ledger1:([0-9a-f]{{32}}):([0-9a-f]{{32}})(?::({TRACEPARENT}))?")


class Grant(NamedTuple):
    """What a task may use, and what it may hand on."""

    authority: Authority | None
    delegable: Authority | None

    def ceiling(self, above: Authority | None) -> Authority | None:
        """What the task may hand on: by default what it may use, and never more for being left unsaid."""
        stated = self.delegable or self.authority
        return within(stated, above) if stated else above


def token_for(task: str, revision: str, trace: TraceContext | None) -> str:
    """A handover string. It has only ids: authority is read from the log, so it cannot claim more."""
    return f"ledger1:{task}:{revision}" + (f":{trace.traceparent}" if trace else "")


def read_token(token: str) -> tuple[str, str, TraceContext | None]:
    """The task, the revision that it was handed over under, and the trace that it was part of."""
    match = _TOKEN.fullmatch(token.strip())
    if not match:
        raise NotFound(f"{token!r:.80} is not a string from Task.handover()")
    return match[1], match[2], TraceContext.parse(match[3]) if match[3] else None


def ceiling_of(log: Snapshot, task: str) -> Authority | None:
    """What a task may hand on, from the latest stated authority of each task from the top down."""
    grants = {member: Grant(None, None) for member in (*reversed(log.ancestors(task)), task)}
    for record in log.standing(grants, "task.started", "task.spawned", "task.described"):
        event = record.event
        if not isinstance(event, TaskStarted | TaskSpawned | TaskDescribed):
            continue
        subject = event.child if isinstance(event, TaskSpawned) else event.task
        if subject in grants and not (isinstance(event, TaskDescribed) and event.after_the_fact):
            before = grants[subject]
            grants[subject] = Grant(event.authority or before.authority, event.delegable or before.delegable)
    return reduce(lambda above, grant: grant.ceiling(above), grants.values(), None)
