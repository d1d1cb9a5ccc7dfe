"""Reads a session: each agent's file on its own, and then what passed between them."""

import re
from collections.abc import Sequence
from pathlib import Path

from ledger.events import TaskStarted
from ledger.sources.claude_code import handovers, layout
from ledger.sources.claude_code.agent_files import AgentFiles
from ledger.sources.claude_code.copies import Beginning, find_beginning
from ledger.sources.claude_code.spawns import Spawn, SpawnCalls, read_meta
from ledger.sources.claude_code.task import RUNTIME, Place, Task
from ledger.sources.claude_code.transcript import Transcript
from ledger.sources.reader import Caveat, Problem, Reading
from ledger.sources.records import Record, Unreadable, as_name, guarded, lookup

_OLDEST, _NEWEST = (2, 0), (2, 1)


class Session:
    def __init__(self, log: Path, agent_files: AgentFiles) -> None:
        self._log = log
        self._id = layout.session_id(log)
        self._agent_files = agent_files
        self._main = Transcript(log, self._id)
        self._children: dict[str, Transcript] = {}
        self._metas: dict[str, Record] = {}
        self._calls = SpawnCalls(self._id)

    def read(self, child_transcripts: Sequence[Path]) -> Reading:
        version = layout.first_stated(self._log, "version")
        if version and (release := _release(version)) and release < _OLDEST:
            yield Problem(self._log, None, f"Claude Code {version} is too old: logs are read from 2.0 on")
            return
        beginning = find_beginning(self._log, self._id)
        yield from self._main.read(beginning.line)
        self._calls.add(self._main)
        yield from guarded(self._log, beginning.line, self._start_main, beginning)
        for path in child_transcripts:
            yield from self._read_child(path)
        family = [self._main, *self._children.values()]
        for agent in {**self._children, **self._calls.by_agent}:
            yield from guarded(self._log, None, self._join, agent, family)
        for recipient in family:
            yield from handovers.deliveries(recipient, self._children)
        versions = {version for each in family for version in each.versions}
        if untried := sorted(each for each in versions if not () < _release(each) <= _NEWEST):
            yield Caveat(self._log, f"Claude Code {untried[-1]} has not been tried; some facts may be missed")

    def _start_main(self, beginning: Beginning) -> Reading:
        original = beginning.copied_from
        yield from self._start(self._main, agent="main", forked_from=Task(original).id if original else None)
        if beginning.has_copy and not (original and Path(self._log.parent, f"{original}.jsonl").is_file()):
            yield Caveat(
                self._log, "its copied history is left to the original session, which is not beside it"
            )

    def _read_child(self, path: Path) -> Reading:
        agent = layout.agent_id(path)
        try:
            self._metas[agent] = read_meta(path)
        except Unreadable as error:
            yield error.problem
        if agent in self._calls.by_agent or layout.meta_file(path).exists() or _does_work(path):
            child = self._children[agent] = Transcript(path, self._id, agent)
            yield from child.read()
            self._calls.add(child)

    def _join(self, agent: str, family: Sequence[Transcript]) -> Reading:
        spawn = self._calls.spawn_of(agent, self._metas.get(agent, {}))
        child = self._children.get(agent)
        if spawn:
            yield from spawn.events(agent, Task(self._id, agent))
        if child:
            yield from self._start_child(child, spawn)
            yield from handovers.revisions(child, spawn, family)

    def _start_child(self, child: Transcript, spawn: Spawn | None) -> Reading:
        if child.path.parent == self._log.parent:
            # In 2.0 children cannot nest, and their type is known only once they have answered.
            yield from self._start(child, parent=self._main.task.id)
        elif spawn:
            yield from self._start(child, parent=spawn.parent.id, agent=spawn.name, role=spawn.role)
        else:
            yield Caveat(child.path, "neither a meta file nor a call says who spawned this agent")
        if spawn and spawn.role and child.opening and not spawn.meta.get("isBuiltIn"):
            project, config = _stated(child.opening[1], "cwd"), layout.config_folder(self._log)
            yield from self._agent_files.describe(child.task, spawn.role, project, config)

    def _start(self, transcript: Transcript, **relations: str | None) -> Reading:
        if transcript.opening:
            place, record = transcript.opening
            branch = _stated(record, "gitBranch")
            header = transcript.task.header("task.started", "", Place(place.path, 0, place.time))
            yield TaskStarted.model_validate(
                {
                    **header,
                    **relations,
                    "runtime": RUNTIME,
                    "runtime_version": as_name(record.get("version")),
                    "source_id": as_name(transcript.agent or self._id),
                    "conversation": as_name(self._id),
                    "project": _stated(record, "cwd"),
                    # "HEAD" stands for no repository, or no branch.
                    "branch": None if branch == "HEAD" else branch,
                }
            )


def _stated(record: Record, field: str) -> str | None:
    value = record.get(field)
    return value if value and isinstance(value, str) else None


def _release(version: str) -> tuple[int, ...]:
    numbers = re.match(r"(\d{1,9})\.(\d{1,9})", version)
    return tuple(map(int, numbers.groups())) if numbers else ()


def _does_work(transcript: Path) -> bool:
    """Tells a child that no call names, as after an interruption in 2.0, from a warm-up of the cache."""
    for _, record in layout.records(transcript):
        content = lookup(record, "message", "content")
        if content == "Warmup":
            return False
        if isinstance(content, list) and any(lookup(block, "type") == "tool_use" for block in content):
            return True
    return False
