"""Groups a session's files into one transcript for each agent, with the facts from the meta files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ledger.sources.claude_code import layout
from ledger.sources.claude_code.copies import Copies, HistoryStart
from ledger.sources.claude_code.messages import MAIL
from ledger.sources.json_lines import records
from ledger.sources.reader import Problem
from ledger.sources.records import Record, Unreadable, as_time, lookup, read_json

# The keys that stay the same when Claude Code rewrites a meta file.
_META = (
    *("agentType", "spawnedAgentType", "name", "description", "toolUseId", "parentAgentId", "requestShape"),
    *("isFork", "isBuiltIn", "worktreePath", "taskKind"),
)


@dataclass(frozen=True)
class Transcript:
    """One agent's files, and the facts that are needed to parse them."""

    session: str
    agent: str | None
    parts: tuple[Path, ...]
    history_start: HistoryStart = field(default_factory=HistoryStart)
    meta: Mapping[str, Any] = field(default_factory=dict)
    meta_problem: Problem | None = None

    @property
    def task(self) -> str:
        return layout.task_of(self.session, self.agent)


def transcripts_of(session: layout.SessionFiles, copies: Copies) -> list[Transcript]:
    found = []
    if own := _oldest_first(session.own):
        found.append(Transcript(session.id, None, own, copies.history_start(own[0], session.id)))
    metas = {path: _meta_of(path) for path in session.children}
    agents = defaultdict(list)
    for path, (meta, _) in metas.items():
        agents[_teammate(path, meta) or layout.agent_id(path)].append(path)
    for parts in map(_oldest_first, agents.values()):
        found.append(
            Transcript(session.id, layout.agent_id(parts[0]), parts, HistoryStart(), *metas[parts[0]])
        )
    return found


def began_at(part: Path) -> int:
    """The Unix milliseconds of a file's first message."""
    times = (as_time(record.get("timestamp")) for _, record in records(part) if "message" in record)
    time = next(filter(None, times), None)
    return max(round(time.timestamp() * 1000), 0) if time else 2**53 - 1


def _oldest_first(parts: Sequence[Path]) -> tuple[Path, ...]:
    """The files by their first message. Of two copies the longer comes first, and the other adds nothing."""
    if len(parts) < 2:
        return tuple(parts)
    return tuple(sorted(parts, key=lambda part: (began_at(part), -part.stat().st_size)))


def _meta_of(transcript: Path) -> tuple[Record, Problem | None]:
    """A child's meta file, and its problem if any. Empty if there is none, or while it is being rewritten."""
    path = layout.meta_file(transcript)
    try:
        meta = read_json(path) if path.is_file() and path.stat().st_size else {}
    except Unreadable as error:
        return {}, error.problem
    if not isinstance(meta, dict):
        return {}, Problem(path, 1, "not a JSON object")
    return {key: meta[key] for key in _META if key in meta}, None


def _teammate(transcript: Path, meta: Record) -> str | None:
    """A key that groups a teammate's files. Early teams start a new file and agent id with each message."""
    if meta.keys() & {"toolUseId", "taskKind"} or not isinstance(meta.get("agentType"), str):
        return None
    first = next((lookup(record, "message", "content") for _, record in records(transcript)), None)
    return f"teammate {meta['agentType']}" if isinstance(first, str) and MAIL.match(first) else None
