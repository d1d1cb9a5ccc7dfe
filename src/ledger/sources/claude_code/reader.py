"""The reader for Claude Code. One log is a session with all its children."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from ledger.sources.claude_code import identity, layout
from ledger.sources.claude_code.agent_files import find_agent_file, read_agent_file
from ledger.sources.claude_code.copies import Copies
from ledger.sources.claude_code.hooks import ClaudeCodeHooks
from ledger.sources.claude_code.parser import ClaudeCodeParser
from ledger.sources.claude_code.transcripts import Transcript, transcripts_of
from ledger.sources.front_matter import files_naming
from ledger.sources.reader import Caveat, Diagnostic, Problem, Reading, Skipped
from ledger.sources.runtimes import runtimes
from ledger.sources.transcript.agent_state import Format
from ledger.sources.transcript.definitions import definition_among, imported_candidates, is_local
from ledger.sources.transcript.items import Described, Place
from ledger.sources.transcript.reader import LACKS_ORIGINAL, TranscriptReader

# One record can give several events. This is their order among themselves.
_KINDS_IN_ORDER = (
    *("task.started", "task.revised", "task.described", "task.rewound", "result.delivered"),
    *("tool.called", "task.spawned", "tool.returned", "usage.recorded", "result.returned", "task.ended"),
)


class ClaudeCodeReader(TranscriptReader[Transcript]):
    """Finds Claude Code's sessions, and gives each transcript a parser."""

    runtime = layout.RUNTIME
    edition = 3
    format = Format(runtimes()[runtime], {kind: step for step, kind in enumerate(_KINDS_IN_ORDER)})
    hooks = ClaudeCodeHooks()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        self._sessions = layout.Sessions()
        self._transcripts = lru_cache(1)(lambda log: transcripts_of(self._sessions.of(log), self._copies))

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return [Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude", "projects")]

    @staticmethod
    def is_log(path: Path) -> bool:
        return layout.is_transcript(path)

    @staticmethod
    def is_side_file(path: Path) -> bool:
        return path.name == "history.jsonl" or path.match("workflows/*/journal.jsonl")

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.suffix == ".md" and path.parent.name == "agents"

    def logs_among(self, files: Sequence[Path]) -> list[Path]:
        return self._sessions.one_per_session(files)

    def files(self, log: Path) -> list[Path]:
        return self._sessions.of(log).all

    def owners(self, log: Path) -> dict[Path, str]:
        owners = super().owners(log)
        return owners | {layout.meta_file(path): owners[path] for path in filter(layout.is_child, owners)}

    def project(self, log: Path) -> str | None:
        return layout.first_stated(log, "cwd")

    def transcripts(self, log: Path) -> list[Transcript]:
        return self._transcripts(log)

    def parser(self, transcript: Transcript, seen: set[str]) -> ClaudeCodeParser:
        return ClaudeCodeParser(transcript, seen, self._define)

    def read(self, log: Path) -> Reading:
        version = layout.first_stated(log, "version")
        if version and identity.is_too_old(version):
            yield Problem(log, None, f"Claude Code {version} is too old: logs are read from 2.0 on")
            return
        if not version and len(self.files(log)) == 1:
            yield Skipped("logs without a conversation")
        yield from super().read(log)

    def diagnostics(self, transcript: Transcript) -> Iterator[Diagnostic]:
        if transcript.meta_problem:
            yield transcript.meta_problem
        if transcript.history_start.line is None:
            yield Skipped("logs that only copy another session")
        if transcript.history_start.lacks_original:
            yield Caveat(transcript.parts[0], LACKS_ORIGINAL)

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self.context.recorded)

    def _define(self, child: Transcript, project: str | None, role: str) -> Iterator[Described | Diagnostic]:
        log = child.parts[0]
        own = find_agent_file(role, project, layout.config_folder(log))
        imported = () if is_local(project) else files_naming(role, self.agent_files)
        paths = [own] if own else imported_candidates(imported, log, project, ".claude")
        return definition_among(paths, read_agent_file, "agent file", Place)
