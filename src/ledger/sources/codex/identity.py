"""Builds a Codex thread's `Started` and `Described` items from its rollout's first record."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ledger.sources.codex.delegation import REVIEWER, child_context
from ledger.sources.codex.rollout import Line
from ledger.sources.codex.thread import RUNTIME, Thread, task_of
from ledger.sources.reader import Caveat, Diagnostic
from ledger.sources.records import as_name, as_text, as_time, lookup
from ledger.sources.transcript.definitions import system_prompt
from ledger.sources.transcript.items import Described, Items, Place, Started

Define = Callable[[Thread, Place, str], Iterator[Described | Diagnostic]]

_OLDEST_TRIED, _NEWEST_TRIED = (0, 130), (0, 177)
_TITLE_STEP = 9  # After all else that the first record gives.


def check_version(first: Line) -> Iterator[Caveat]:
    version = as_name(first.payload.get("cli_version"))
    release = tuple(int(part) for part in (version or "").split(".")[:2] if part.isdecimal())
    if not _OLDEST_TRIED <= release <= _NEWEST_TRIED:
        yield Caveat(
            first.place.path, f"written by Codex {version or 'of unknown version'}, which was not tried"
        )


def started(thread: Thread, first: Line, define: Define) -> Started:
    meta = first.payload
    facts = {
        "agent": thread.agent,
        "role": thread.role,
        "runtime": RUNTIME,
        "runtime_version": as_name(meta.get("cli_version")),
        "forked_from": task_of(thread.forked_from) if thread.forked_from and not thread.parent else None,
        "source_id": thread.id,
        "conversation": as_name(meta.get("session_id") or (None if thread.subagent else thread.id)),
        "project": thread.project,
        "branch": lookup(meta, "git", "branch"),
        "commit": lookup(meta, "git", "commit_hash"),
    }
    reviewer = REVIEWER if thread.agent == REVIEWER and not thread.spawned else None
    address = thread.address or (None if thread.subagent else "/root")
    return Started(
        thread.id,
        first.place,
        [thread.parent, thread.role, thread.project],
        facts=facts,
        parent=task_of(thread.parent) if thread.parent else None,
        aliases=tuple(filter(None, (thread.id, address, reviewer))),
        define=partial(define, thread, first.step(3)),
    )


def described(thread: Thread, first: Line, title: tuple[str, str] | None) -> Items:
    """Yield a child's context, the system prompt and the title. `title` has the time when it was given."""
    if thread.spawned:
        context = child_context(copied=bool(thread.forked_from), basis="observed")
        facts = {"basis": "observed", "context": context}
        yield Described("context", first.step(2), [thread.forked_from], facts=facts)
    if prompt := as_text(lookup(first.payload, "base_instructions", "text")):
        yield system_prompt("system prompt", first.step(4), prompt)
    if title:
        name, given_at = title
        seconds = round(time.timestamp()) if (time := as_time(given_at)) else 0  # A newer title comes later.
        place = replace(first.step(max(seconds, _TITLE_STEP)), line=None)
        yield Described(f"title {given_at}", place, facts={"title": name})
