"""Recognises Vibe's two layouts, and hands each log to the code that knows it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger.sources.reader import Reader, Reading
from ledger.sources.records import guarded
from ledger.sources.vibe.agent_files import AgentFiles
from ledger.sources.vibe.hooks import VibeHooks
from ledger.sources.vibe.legacy import LegacyLogs
from ledger.sources.vibe.settings import log_folders
from ledger.sources.vibe.task import RUNTIME
from ledger.sources.vibe.unified import UnifiedStore


class VibeReader(Reader):
    runtime = RUNTIME
    hooks = VibeHooks()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        definitions = AgentFiles(agent_files)
        self._unified = UnifiedStore(definitions)
        self._legacy = LegacyLogs(definitions)

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return log_folders(home, environment)

    @staticmethod
    def is_log(path: Path) -> bool:
        return UnifiedStore.is_log(path) or LegacyLogs.is_log(path)

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.suffix == ".toml" and path.parent.name == "agents"

    def files(self, log: Path) -> list[Path]:
        return self._layout(log).files(log)

    def project(self, log: Path) -> str | None:
        return self._layout(log).project(log)

    def read(self, log: Path) -> Reading:
        # A session's relatives are found through the folders above it, which a relative path may not name.
        return guarded(log, None, self._layout(log).read, log.absolute())

    def _layout(self, log: Path) -> UnifiedStore | LegacyLogs:
        return self._unified if log.name == "CURRENT" else self._legacy
