"""Recognises Vibe's two layouts, and hands each log to the code that knows it."""

from collections.abc import Sequence
from pathlib import Path

from ledger.sources.reader import Reader, Reading
from ledger.sources.records import guarded
from ledger.sources.vibe.agent_files import AgentFiles
from ledger.sources.vibe.legacy import LegacyLogs
from ledger.sources.vibe.task import RUNTIME
from ledger.sources.vibe.unified import UnifiedStore


class VibeReader(Reader):
    runtime = RUNTIME

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        definitions = AgentFiles(agent_files)
        self._unified = UnifiedStore(definitions)
        self._legacy = LegacyLogs(definitions)

    @staticmethod
    def is_log(path: Path) -> bool:
        return UnifiedStore.is_log(path) or LegacyLogs.is_log(path)

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.suffix == ".toml" and path.parent.name == "agents"

    def read(self, log: Path) -> Reading:
        layout = self._unified if log.name == "CURRENT" else self._legacy
        # A session's relatives are found through the folders above it, which a relative path may not name.
        return guarded(log, None, layout.read, log.absolute())
