"""Builds a Claude Code agent's `Started` item from its first record and its meta file."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ledger.sources.claude_code import layout
from ledger.sources.claude_code.delegation import LEAD
from ledger.sources.claude_code.messages import text_of
from ledger.sources.claude_code.transcripts import Transcript
from ledger.sources.reader import Caveat, Diagnostic
from ledger.sources.records import Record, as_name, as_text
from ledger.sources.transcript.items import Described, Place, Started

Define = Callable[[Transcript, str | None, str], Iterator[Described | Diagnostic]]

SIDE_QUESTION = "side question"
# The helper agents that Claude Code starts by itself, by the prefix of their ids.
_HELPERS = {
    "acompact-": "compaction",
    "aprompt_suggestion-": "prompt suggestion",
    "aside_question-": SIDE_QUESTION,
}
_HOUSEKEEPING = "Claude Code's own warm-ups, compactions and suggestions"
_OLDEST, _NEWEST_TRIED = (2, 0), (2, 1)


def is_too_old(version: str) -> bool:
    return () < _release(version) < _OLDEST


def check_version(path: Path, version: str) -> Iterator[Caveat]:
    if not () < _release(version) <= _NEWEST_TRIED:
        yield Caveat(path, f"Claude Code {version} has not been tried; some facts may be missed")


def _release(version: str) -> tuple[int, ...]:
    numbers = re.match(r"(\d{1,9})\.(\d{1,9})", version)
    return tuple(map(int, numbers.groups())) if numbers else ()


def helper_name(transcript: Transcript, first: Record) -> str | None:
    """The kind of helper, if Claude Code started this agent by itself."""
    if not transcript.agent:
        return None
    named = (name for opening, name in _HELPERS.items() if transcript.agent.startswith(opening))
    return next(named, "warm-up" if text_of(first["message"]["content"]) == "Warmup" else None)


def started(transcript: Transcript, place: Place, first: Record, define: Define) -> Started:
    session, agent, branch = transcript.session, transcript.agent, as_text(first.get("gitBranch"))
    facts: dict[str, Any] = {
        "runtime": layout.RUNTIME,
        "runtime_version": as_name(first.get("version")),
        "source_id": as_name(agent or session),
        "conversation": as_name(session),
        "project": as_text(first.get("cwd")),
        "branch": None if branch == "HEAD" else branch,  # "HEAD" stands for no repository, or no branch.
    }
    start = Started("", Place(place.path, None, place.time), facts=facts)
    if agent:
        _as_child(start, facts, transcript, first)
        if not transcript.meta.get("isBuiltIn"):
            start.define = partial(define, transcript, facts["project"])
    else:
        original = transcript.history_start.continues
        facts |= {"agent": "main", "forked_from": layout.task_of(original) if original else None}
        start.aliases = LEAD
    return start


def _as_child(start: Started, facts: dict[str, Any], transcript: Transcript, first: Record) -> None:
    meta, path, helper = transcript.meta, transcript.parts[0], helper_name(transcript, first)
    run, name, kind = layout.workflow_run(path), as_name(meta.get("name")), as_name(meta.get("agentType"))
    facts |= {"agent": helper or name, "role": as_name(meta.get("spawnedAgentType")) or kind}
    start.parent = layout.task_of(transcript.session, run or as_name(meta.get("parentAgentId")))
    start.call = as_name(meta.get("toolUseId"))
    start.aliases = tuple(filter(None, (transcript.agent, name)))
    start.lacks_brief = first["type"] == "assistant"
    if purpose := as_text(meta.get("description")):
        start.spawn_facts = {"purpose": purpose}
    if run:
        start.parent_is_script, facts["agent"] = True, as_name(purpose) or kind
        return
    if shape := meta.get("requestShape"):
        start.spawn_facts = {**start.spawn_facts, "background": shape == "background"}
    if meta.get("isFork"):
        start.context_facts = {"choice": "inherited", "basis": "observed", "conversation_copied": True}
    if meta.get("worktreePath"):
        start.context_facts = {**start.context_facts, "files_shared": False}
    if is_teammate(transcript, first) and not name and kind:  # In early teams, the type is the name.
        start.aliases, facts["agent"], facts["role"] = (*start.aliases, kind), kind, None
    # In 2.0 children cannot nest, and only a call that names one tells it from a warm-up.
    is_early = layout.lies_beside_its_session(path) and not meta
    start.awaits_spawn = not (is_early or helper)
    if helper != SIDE_QUESTION and (helper or (is_early and start.lacks_brief)):
        start.housekeeping = _HOUSEKEEPING


def is_teammate(transcript: Transcript, first: Record) -> bool:
    is_mail = text_of(first["message"]["content"]).startswith("<teammate-message")
    return bool(transcript.agent) and (is_mail or transcript.meta.get("taskKind") == "in_process_teammate")
