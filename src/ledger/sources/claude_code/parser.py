"""Turns the records of one Claude Code agent into items. `conversation` handles the messages."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ledger.sources.claude_code import identity
from ledger.sources.claude_code.conversation import Conversation
from ledger.sources.claude_code.layout import task_of
from ledger.sources.claude_code.transcripts import Transcript, began_at
from ledger.sources.records import Record, as_name, as_text, as_time, lookup
from ledger.sources.transcript.items import Described, Instructed, Item, Items, Moved, Place, Relayed, Started
from ledger.sources.transcript.unknown import unknown_record

_CONVERSATION = {"user", "assistant", "attachment", "system"}
# These repeat the conversation, or keep the state of the interface.
_BOOKKEEPING = {
    *("api-request-blob", "api-request-route", "api-request-shape", "last-prompt", "call-started"),
    *("declined-call", "tools-used", "cost-state", "mode", "permission-mode", "atis-latch", "worktree-state"),
    *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement", "tag"),
    *("agent-name", "agent-setting", "agent-color", "pr-link", "bridge-session", "frame-link"),
}
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_SECOND_ON_ITS_LINE = 99


class ClaudeCodeParser:
    """The parser of one agent's files. It skips copies and replays, and dispatches on the record's type."""

    def __init__(self, transcript: Transcript, seen: set[str], define: identity.Define) -> None:
        """`seen` has the ids of the session's records so far, since one file can replay another's."""
        self._transcript, self._seen, self._define = transcript, seen, define
        self._conversation = Conversation(transcript, define)
        self._children: dict[str, tuple[Conversation, set[str]]] = {}
        """What progress records repeat of each child, and which of its records they have had."""
        self._place = Place(Path())
        self._part: tuple[int, ...] = ()
        self._time: datetime | None = None
        self._folder: str | None = None
        self._titles: dict[str, str] = {}
        """The latest of each kind."""
        self._title_count = 0
        self._fork_begins = False

    def parse(self, path: Path, line: int, record: Record) -> Items:
        place, kind = self._place_of(path, line, record), record["type"]
        self._conversation.grants.note(record)  # Tools that copied history announced are still there.
        if kind in _BOOKKEEPING or not self._is_own(path, line):
            return
        if kind in _CONVERSATION and (self._is_forks_own_spawn(kind) or _is_replay(record, self._seen)):
            return
        if (folder := as_text(record.get("cwd") or record.get("relocatedCwd"))) and folder != self._folder:
            self._folder = folder
            yield Moved("", place, folder=folder)
        if record.get("isSidechain") and not self._transcript.agent:
            yield from unknown_record("child's record inside a session's file", None, place)
        else:
            yield from self._read(place, record)

    def place_of_damage(self, path: Path, line: int) -> Place | None:
        return replace(self._place_of(path, line, {}), time=self._time)

    def _place_of(self, path: Path, line: int, record: Record) -> Place:
        """A record's place. Lines give the order: a queued message's time is not when the model read it."""
        last, time = self._place, as_time(record.get("timestamp"))
        if path != last.path:
            self._part = () if path == self._transcript.parts[0] else (began_at(path),)
        is_further = (path, line) == (last.path, last.line)
        order = (*last.order[:6], _SECOND_ON_ITS_LINE) if is_further else (*self._part, line)
        self._place, self._time = Place(path, line, time, order), time or self._time
        return self._place

    def _is_own(self, path: Path, line: int) -> bool:
        first = self._transcript.history_start.line
        return path != self._transcript.parts[0] or (first is not None and line >= first)

    def _is_forks_own_spawn(self, kind: str) -> bool:
        """Whether this is a fork's copy of the call that made it, which belongs to the parent."""
        is_first, self._fork_begins = self._fork_begins, False
        return is_first and kind == "assistant"

    def _read(self, place: Place, record: Record) -> Items:
        match record["type"]:
            case kind if kind in _CONVERSATION:
                yield from self._conversation.read(place, record)
            case "api-request":
                yield from self._conversation.request(place, record)
            case "queue-operation":
                yield from self._conversation.queue_operation(place, record)
            case "fork-context-ref":
                self._fork_begins = True
            case "progress":
                yield from self._progress(place, record)
            case kind if kind in _TITLES:
                yield from self._title(place, record)
            case other if other != "relocated":
                yield from unknown_record(str(other), record, place)

    def _title(self, place: Place, record: Record) -> Items:
        """Yield a title that has changed.

        A summary can be of another session. The human's own title outranks one that a model made.
        """
        kind = record["type"]
        is_ours = kind != "summary" or record.get("leafUuid") in self._seen
        if is_ours and (title := as_text(record.get(_TITLES[kind]))) and title != self._titles.get(kind):
            self._titles[kind] = title
            self._title_count += 1
            basis = "declared" if kind == "custom-title" else "inferred"
            yield Described(f"title {self._title_count}", place, facts={"title": title, "basis": basis})

    def _progress(self, place: Place, record: Record) -> Items:
        """Relay a child's calls and results, which progress records repeat in the parent's log."""
        agent, inner = as_name(lookup(record, "data", "agentId")), lookup(record, "data", "message")
        if not (agent and isinstance(inner, dict)):
            return
        session = self._transcript.session
        yield from self._conversation.delegation.link_by_progress(record.get("parentToolUseID", ""), agent)
        if agent not in self._children:
            self._children[agent] = (
                Conversation(Transcript(session, agent, (place.path,)), self._define),
                set(),
            )
        child, seen = self._children[agent]
        for item in () if _is_replay(inner, seen) else child.read(place, inner):
            is_brief = isinstance(item, Instructed) and item.author != "human"
            if isinstance(item, Item) and not (is_brief or isinstance(item, Started)):
                yield Relayed(task_of(session, agent), item)


def _is_replay(record: Record, seen: set[str]) -> bool:
    """Whether a record was seen before: by its id, or by the time and id of its call or result."""
    keys, content = {record["uuid"]}, lookup(record, "message", "content")
    first = content[0] if content and isinstance(content, list) else None
    if named := lookup(first, "id") or lookup(first, "tool_use_id"):
        keys.add(f"{record['type']} {record.get('timestamp')} {named}")
    if not seen.isdisjoint(keys):
        return True
    seen.update(keys)
    return False
