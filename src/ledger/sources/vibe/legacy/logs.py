"""Finds Vibe 2.x sessions, and turns each into items: its identity, then its conversation."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.sources.reader import Caveat, Problem
from ledger.sources.records import Unreadable, as_name, as_text, as_time, guarded, lookup
from ledger.sources.transcript.items import (
    Answered,
    Described,
    Items,
    NotUnderstood,
    Place,
    Rewound,
    Started,
    TokensUsed,
    TurnEnded,
)
from ledger.sources.vibe.agent_files import define
from ledger.sources.vibe.authority import declared_authority
from ledger.sources.vibe.legacy.conversation import Conversation
from ledger.sources.vibe.legacy.copies import Copies
from ledger.sources.vibe.legacy.delegation import AFTER_ALL_MESSAGES, BRIEF, END
from ledger.sources.vibe.legacy.transcript import MESSAGES, META, Line, Transcript
from ledger.sources.vibe.task import FRESH, RUNTIME, task_of

_SESSION_FOLDER = re.compile(r".+_\d{8}_\d{6}_[0-9a-f]{8}")


class LegacyLogs:
    """The part of `VibeReader` that handles the 2.x layout."""

    def __init__(self, agent_files: Sequence[Path]) -> None:
        self._agent_files = agent_files
        self._copies = Copies()
        self._load_parent = lru_cache(maxsize=1)(Transcript.load)

    @staticmethod
    def is_log(path: Path) -> bool:
        """Whether this is a session's messages file. With a damaged meta.json, the folder's name decides."""
        if path.name != MESSAGES:
            return False
        try:
            with path.with_name(META).open("rb") as file:
                head = file.read(4096)
        except OSError:
            head = b""
        is_vibes = all(key in head for key in (b'"session_id"', b'"start_time"', b'"git_commit"'))
        return is_vibes or _SESSION_FOLDER.fullmatch(path.parent.name) is not None

    @staticmethod
    def files(log: Path) -> list[Path]:
        """A session's files, and for a child its parent's too, which hold its report and its name."""
        folders = [log.parent, log.parents[2]] if log.parent.parent.name == "agents" else [log.parent]
        return [folder / name for folder in folders for name in (MESSAGES, META)]

    @staticmethod
    def project(log: Path) -> str | None:
        return Transcript.load(log.parent).project

    def read(self, log: Path) -> tuple[str, Items]:
        """The session's task, and its items."""
        session = Transcript.load(log.parent)
        return session.task, self._items(session)

    def _items(self, session: Transcript) -> Items:
        for diagnostic in session.diagnostics:
            yield diagnostic
            if isinstance(diagnostic, Problem):
                yield NotUnderstood(
                    "", Place(diagnostic.path, diagnostic.line), reason=diagnostic.cause, anywhere=True
                )
        is_child = session.folder.parent.name == "agents"
        yield from self._read_child(session) if is_child else self._read_top(session)

    def _read_top(self, session: Transcript) -> Items:
        originals = self._copies.originals(session)
        stated = session.meta.get("parent_session_id")
        origin = stated or (originals[-1].id if originals else None)
        yield _started(session, agent="main", forked_from=origin)
        if stated and not originals:
            yield Caveat(
                session.folder / META, "whatever it copied from its parent session counts as its own"
            )
        copied = {line.id for original in originals for line in original.lines}
        yield from Conversation(session, self._agent_files, copied=copied).read()
        for child in session.rewound_children:
            yield Rewound(child, _in_meta(session).then(1))
        if title := as_text(session.meta.get("title")):
            yield Described("title", _in_meta(session).then(6), facts={"title": title})

    def _read_child(self, child: Transcript) -> Items:
        try:
            parent = self._load_parent(child.folder.parents[1])
        except Unreadable:
            parent = None
            yield Caveat(child.folder / META, "the parent's session is not readable above this child's")
        role = as_name(lookup(child.meta, "agent_profile", "name"))
        parent_id = child.meta.get("parent_session_id") or (parent.id if parent else None)
        yield _started(child, agent=role, role=role, parent=parent_id)
        yield from guarded(child.folder / META, None, self._describe, child, role)
        withheld = set(parent.tools if parent else ()) - set(child.tools)
        yield from Conversation(child, self._agent_files, is_child=True, withheld=withheld).read()
        if child.lines and _is_answer(last := child.lines[-1]):
            yield from guarded(child.folder / META, None, _usage, child)
            if parent is None or child.id in parent.rewound_children:
                yield from _unreported_answer(child, last)

    def _describe(self, child: Transcript, role: str | None) -> Items:
        place = _in_meta(child)
        yield Described("context", place.then(2), facts={"basis": "inferred", "context": FRESH})
        if overrides := lookup(child.meta, "agent_profile", "overrides"):
            yield Described("profile", place.then(3), facts={"authority": declared_authority(overrides)})
        # The prompt is null until the child's first model call has returned.
        if prompt := lookup(child.meta, "system_prompt", "content"):
            effective = Authority(tools=tuple(child.tools), basis="observed")
            facts = {
                "basis": "observed",
                "definition": Definition(instructions=prompt),
                "effective": effective,
            }
            yield Described("instructions", place.then(4), facts=facts)
        if role:
            yield from define(self._agent_files, role, session=child.folder, project=child.project)


def _started(
    session: Transcript,
    *,
    agent: str | None,
    role: str | None = None,
    parent: str | None = None,
    forked_from: str | None = None,
) -> Started:
    facts = {
        "runtime": RUNTIME,
        "source_id": as_name(session.id),
        "conversation": as_name(session.id),
        "agent": agent,
        "role": role,
        "model": _model(session),
        "forked_from": task_of(forked_from) if forked_from else None,
        **session.environment_facts,
    }
    place = _in_meta(session).at(as_time(session.meta.get("start_time")))
    return Started(session.id, place, facts=facts, parent=task_of(parent) if parent else None)


def _model(session: Transcript) -> str | None:
    """The model's name behind the active alias. Early releases have a list of models, late ones a table."""
    alias, models = (lookup(session.meta, "config", key) for key in ("active_model", "models"))
    listed = models.values() if isinstance(models, dict) else models or ()
    return as_name(
        next((lookup(model, "name") for model in listed if lookup(model, "alias") == alias), alias)
    )


def _is_answer(line: Line) -> bool:
    record = line.record
    return bool(record.get("role") == "assistant" and record.get("content") and not record.get("tool_calls"))


def _usage(child: Transcript) -> Items:
    """Yield a finished child's tokens. The statistics are running totals, and only a child's become final."""
    if (stats := child.meta.get("stats")) and len(child.lines) == child.meta.get("total_messages"):
        facts = {
            "model": _model(child),
            "input_tokens": stats.get("session_prompt_tokens"),
            "output_tokens": stats.get("session_completion_tokens"),
            "cached_tokens": stats.get("session_cached_tokens"),
        }
        yield TokensUsed(END, Place(child.folder / META, order=AFTER_ALL_MESSAGES), facts=facts)


def _unreported_answer(child: Transcript, last: Line) -> Items:
    """Yield the child's last reply as its answer, when the parent's record of the report is gone."""
    place = Place(last.place.path, last.place.line, order=AFTER_ALL_MESSAGES)
    yield Answered(END, place.then(1), text=last.text, under=BRIEF, delivery_tracked=False)
    yield TurnEnded(END, place.then(2), status="completed")


def _in_meta(session: Transcript) -> Place:
    return Place(session.folder / META)
