"""Turns one 2.x session into events: who it is, then what was said."""

import re
from functools import lru_cache
from pathlib import Path

from ledger.events import (
    Authority,
    Definition,
    ResultReturned,
    TaskDescribed,
    TaskEnded,
    TaskRewound,
    TaskStarted,
    UsageRecorded,
)
from ledger.sources.reader import Caveat, Reading
from ledger.sources.records import Unreadable, as_name, as_time, guarded, lookup
from ledger.sources.vibe.agent_files import AgentFiles
from ledger.sources.vibe.authority import declared_authority
from ledger.sources.vibe.legacy.conversation import Conversation
from ledger.sources.vibe.legacy.copies import Copies
from ledger.sources.vibe.legacy.delegation import AFTER_ALL_MESSAGES, BRIEF, END
from ledger.sources.vibe.legacy.transcript import MESSAGES, META, Line, Transcript
from ledger.sources.vibe.task import FRESH, RUNTIME, Place, Task

_SESSION_FOLDER = re.compile(r".+_\d{8}_\d{6}_[0-9a-f]{8}")


class LegacyLogs:
    def __init__(self, agent_files: AgentFiles) -> None:
        self._agent_files = agent_files
        self._copies = Copies()
        self._load_parent = lru_cache(maxsize=1)(Transcript.load)

    @staticmethod
    def is_log(path: Path) -> bool:
        """A session whose meta.json is damaged is still known by its folder's name."""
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
        """A child's report is in its parent's messages, and its name in the parent's meta.json."""
        folders = [log.parent, log.parents[2]] if log.parent.parent.name == "agents" else [log.parent]
        return [folder / name for folder in folders for name in (MESSAGES, META)]

    @staticmethod
    def project(log: Path) -> str | None:
        return Transcript.load(log.parent).project

    def read(self, log: Path) -> Reading:
        session = Transcript.load(log.parent)
        yield from session.remarks
        is_child = session.folder.parent.name == "agents"
        yield from self._read_child(session) if is_child else self._read_top(session)

    def _read_top(self, session: Transcript) -> Reading:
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
            yield TaskRewound(**session.task.header("task.rewound", child, _in_meta(session).then(1)))

    def _read_child(self, child: Transcript) -> Reading:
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

    def _describe(self, child: Transcript, role: str | None) -> Reading:
        task, place = child.task, _in_meta(child)
        yield TaskDescribed(
            **task.header("task.described", "context", place.then(2)), basis="inferred", context=FRESH
        )
        if overrides := lookup(child.meta, "agent_profile", "overrides"):
            header = task.header("task.described", "profile", place.then(3))
            yield TaskDescribed(**header, authority=declared_authority(overrides))
        # The prompt is null until the child's first model call has returned.
        if prompt := lookup(child.meta, "system_prompt", "content"):
            yield TaskDescribed(
                **task.header("task.described", "instructions", place.then(4)),
                basis="observed",
                definition=Definition(instructions=prompt),
                effective=Authority(tools=tuple(child.tools), basis="observed"),
            )
        if role:
            yield from self._agent_files.describe(task, role, session=child.folder, project=child.project)


def _started(
    session: Transcript,
    *,
    agent: str | None,
    role: str | None = None,
    parent: str | None = None,
    forked_from: str | None = None,
) -> TaskStarted:
    meta = session.meta
    return TaskStarted(
        **session.task.header(
            "task.started", session.id, _in_meta(session).at(as_time(meta.get("start_time")))
        ),
        runtime=RUNTIME,
        source_id=as_name(session.id),
        conversation=as_name(session.id),
        agent=agent,
        role=role,
        model=_model(session),
        parent=Task(parent).id if parent else None,
        forked_from=Task(forked_from).id if forked_from else None,
        project=session.project,
        branch=meta.get("git_branch"),
        commit=meta.get("git_commit"),
        person=as_name(meta.get("username")),
    )


def _model(session: Transcript) -> str | None:
    """The active model is an alias. Early releases list the models, and late ones key them."""
    alias, models = (lookup(session.meta, "config", key) for key in ("active_model", "models"))
    listed = models.values() if isinstance(models, dict) else models or ()
    return as_name(
        next((lookup(model, "name") for model in listed if lookup(model, "alias") == alias), alias)
    )


def _is_answer(line: Line) -> bool:
    record = line.record
    return bool(record.get("role") == "assistant" and record.get("content") and not record.get("tool_calls"))


def _usage(child: Transcript) -> Reading:
    """The statistics are running totals. Only a child's ever become final."""
    if (stats := child.meta.get("stats")) and len(child.lines) == child.meta.get("total_messages"):
        place = Place(child.folder / META, order=AFTER_ALL_MESSAGES)
        yield UsageRecorded(
            **child.task.header("usage.recorded", END, place),
            model=_model(child),
            input_tokens=stats.get("session_prompt_tokens"),
            output_tokens=stats.get("session_completion_tokens"),
            cached_tokens=stats.get("session_cached_tokens"),
        )


def _unreported_answer(child: Transcript, last: Line) -> Reading:
    """With the parent's record gone, the child's last words are all that is left of its report."""
    place = Place(last.place.path, last.place.line, order=AFTER_ALL_MESSAGES)
    yield ResultReturned(
        **child.task.header("result.returned", END, place.then(1)),
        text=last.text,
        revision=child.task.revision(BRIEF),
        delivery_tracked=False,
    )
    yield TaskEnded(**child.task.header("task.ended", END, place.then(2)), status="completed")


def _in_meta(session: Transcript) -> Place:
    return Place(session.folder / META)
