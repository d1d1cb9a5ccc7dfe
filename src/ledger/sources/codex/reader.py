"""The reader for Codex. One log is a top thread with all threads below it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ledger.sources.codex.hooks import CodexHooks
from ledger.sources.codex.index import FOLDERS, RolloutIndex, is_rollout, root_of
from ledger.sources.codex.parser import CodexParser, Transcript
from ledger.sources.codex.roles import files_naming, find_role_file, read_role_file
from ledger.sources.codex.rollout import is_migrated
from ledger.sources.codex.thread import RUNTIME, Thread, read_thread
from ledger.sources.reader import Diagnostic, Reading, Skipped
from ledger.sources.records import guarded
from ledger.sources.runtimes import runtimes
from ledger.sources.transcript.agent_state import Format
from ledger.sources.transcript.definitions import definition_among, imported_candidates, is_local
from ledger.sources.transcript.items import Described, Place
from ledger.sources.transcript.reader import TranscriptReader


class CodexReader(TranscriptReader[Transcript]):
    """Finds Codex's sessions, and gives each thread a parser."""

    runtime = RUNTIME
    edition = 3
    format = Format(runtimes()[runtime], {"result.delivered": 0, "task.ended": 2}, usual_step=1)
    hooks = CodexHooks()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        self._index = RolloutIndex()

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return [Path(environment.get("CODEX_HOME") or home / ".codex", folder) for folder in FOLDERS]

    @staticmethod
    def is_log(path: Path) -> bool:
        return is_rollout(path)

    @staticmethod
    def is_side_file(path: Path) -> bool:
        return path.name in ("history.jsonl", "session_index.jsonl")

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.suffix == ".toml" and path.parent.name == "agents"

    def logs_among(self, files: Sequence[Path]) -> list[Path]:
        return self._index.one_per_session(files)

    def files(self, log: Path) -> list[Path]:
        return [path for rollouts in self._index.session(log.absolute()) for _, path in rollouts] or [log]

    def also_depends_on(self, log: Path) -> object:
        threads = (rollouts[0][0] for rollouts in self._index.session(log.absolute()))
        return [self._index.titles(root_of(log)).get(thread.id) for thread in threads]

    def project(self, log: Path) -> str | None:
        thread = read_thread(log)
        return thread.project if thread else None

    def transcripts(self, log: Path) -> list[Transcript]:
        found = []
        for rollouts in self._index.session(log):
            thread, parts = rollouts[0][0], tuple(path for _, path in rollouts)
            title = self._index.titles(root_of(log)).get(thread.id)
            found.append(Transcript(thread, parts, frozenset(filter(is_migrated, parts)), title))
        return found

    def parser(self, transcript: Transcript, seen: set[str]) -> CodexParser:
        return CodexParser(transcript, self._define)

    def read(self, log: Path) -> Reading:
        return guarded(log, None, self._read_named, log)

    def _read_named(self, log: Path) -> Reading:
        yield from super().read(log) if read_thread(log) else [Skipped("logs without a conversation")]

    def _define(self, thread: Thread, first: Place, role: str) -> Iterator[Described | Diagnostic]:
        own = find_role_file(role, thread.project, root_of(first.path))
        imported = () if is_local(thread.project) else files_naming(role, self.agent_files)
        paths = [own] if own else imported_candidates(imported, first.path, thread.project, ".codex")
        return definition_among(
            paths, read_role_file, "role file", lambda path: replace(first, path=path, line=None)
        )
