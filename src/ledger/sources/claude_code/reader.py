"""Recognises Claude Code's logs. A session's file stands for it and for all its children."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger.sources.claude_code import layout
from ledger.sources.claude_code.agent_files import AgentFiles
from ledger.sources.claude_code.hooks import ClaudeCodeHooks
from ledger.sources.claude_code.session import Session
from ledger.sources.claude_code.task import RUNTIME
from ledger.sources.reader import Problem, Reader, Reading


class ClaudeCodeReader(Reader):
    runtime = RUNTIME
    append_only = True
    hooks = ClaudeCodeHooks()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        self._children = layout.Children()

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return [Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude", "projects")]

    @staticmethod
    def is_log(path: Path) -> bool:
        return layout.is_session(path) or layout.is_stray_child(path)

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.suffix == ".md" and path.parent.name == "agents"

    def files(self, log: Path) -> list[Path]:
        transcripts = self._children.of(log)
        return [log, *transcripts, *filter(Path.exists, map(layout.meta_file, transcripts))]

    def project(self, log: Path) -> str | None:
        return layout.first_stated(log, "cwd")

    def read(self, log: Path) -> Reading:
        log = log.absolute()
        if layout.is_stray_child(log):
            yield Problem(log, None, "the log of its session is missing")
        else:
            yield from Session(log, AgentFiles(self.agent_files)).read(self._children.of(log))
