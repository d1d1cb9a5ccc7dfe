"""Recognises rollouts, says whose each one is, and reads it."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ledger.events import Source, TaskDescribed, TaskRewound, TaskStarted
from ledger.sources.codex.archive import FOLDERS, ROLLOUT_NAME, Archive, root_of
from ledger.sources.codex.hooks import CodexHooks
from ledger.sources.codex.roles import files_naming, find_role_file, read_role_file
from ledger.sources.codex.rollout import own_lines, read_thread
from ledger.sources.codex.spawns import child_context
from ledger.sources.codex.thread import RUNTIME, Line, Thread, task_of
from ledger.sources.codex.transcript import Transcript
from ledger.sources.reader import Caveat, Reader, Reading
from ledger.sources.records import as_name, guarded, lookup

_OLDEST_TRIED, _NEWEST_TRIED = (0, 130), (0, 177)


class CodexReader(Reader):
    runtime = RUNTIME
    append_only = True
    hooks = CodexHooks()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        self._archive = cache(Archive)

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return [Path(environment.get("CODEX_HOME") or home / ".codex", folder) for folder in FOLDERS]

    @staticmethod
    def is_log(path: Path) -> bool:
        return bool(ROLLOUT_NAME.fullmatch(path.name))

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.suffix == ".toml" and path.parent.name == "agents"

    def files(self, log: Path) -> list[Path]:
        thread = read_thread(log)
        return [log, *(self._archive(root_of(log.absolute())).relatives(thread) if thread else ())]

    def project(self, log: Path) -> str | None:
        thread = read_thread(log)
        return thread.project if thread else None

    def read(self, log: Path) -> Reading:
        return guarded(log, None, self._read, log.absolute())

    def _read(self, log: Path) -> Reading:
        archive, transcript = self._archive(root_of(log)), None
        for line in own_lines(log):
            if not isinstance(line, Line):
                yield line
            elif transcript:
                yield from guarded(log, line.number, transcript.read, line)
            else:
                thread = Thread.of(line.payload)
                transcript = Transcript(thread, archive)
                yield from guarded(log, line.number, _begin, line, thread)
                yield from guarded(log, line.number, self._describe_role, line, thread, archive.root)

    def _describe_role(self, first: Line, thread: Thread, codex_home: Path) -> Reading:
        if not thread.role:
            return
        own = find_role_file(thread.role, thread.project, codex_home)
        paths = [own] if own else list(files_naming(thread.role, self.agent_files))
        if len({path.read_bytes() for path in paths if path.is_file()}) > 1:
            yield Caveat(paths[0], f"differs from another file for the role {thread.role}; none was used")
        elif paths:
            definition, authority = read_role_file(paths[0])
            # One id and no fingerprint: the file may be edited at any time, and the first reading stands.
            header = first.header("task.described", "role file", step=3)
            header["source"] = Source(path=str(paths[0]))
            yield TaskDescribed(**header, after_the_fact=True, definition=definition, authority=authority)


def _begin(first: Line, thread: Thread) -> Reading:
    meta = first.payload
    version = as_name(meta.get("cli_version"))
    if not _was_tried(version or ""):
        yield Caveat(first.path, f"written by Codex {version or 'of unknown version'}, which was not tried")
    yield TaskStarted(
        **first.header("task.started", thread.id, thread.parent, thread.role, thread.project),
        agent=thread.agent,
        role=thread.role,
        runtime=RUNTIME,
        runtime_version=version,
        parent=task_of(thread.parent) if thread.parent else None,
        forked_from=task_of(thread.forked_from) if thread.forked_from and not thread.parent else None,
        source_id=thread.id,
        conversation=as_name(meta.get("session_id") or (None if thread.subagent else thread.id)),
        project=thread.project,
        branch=lookup(meta, "git", "branch"),
        commit=lookup(meta, "git", "commit_hash"),
    )
    if (named := ROLLOUT_NAME.fullmatch(first.path.name)) and named["reverted"]:
        yield TaskRewound(
            **first.header("task.rewound", named["reverted"]), cause="rewind", records_lost=False
        )
    if thread.spawned:
        context = child_context(copied=bool(thread.forked_from), basis="observed")
        header = first.header("task.described", "context", thread.forked_from, step=2)
        yield TaskDescribed(**header, basis="observed", context=context)


def _was_tried(version: str) -> bool:
    release = tuple(int(part) for part in version.split(".")[:2] if part.isdecimal())
    return _OLDEST_TRIED <= release <= _NEWEST_TRIED
