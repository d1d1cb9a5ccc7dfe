"""The reader for Vibe."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger.sources.reader import Bookmark, Reader, Reading
from ledger.sources.records import SHAPE_ERRORS, Unreadable, guarded
from ledger.sources.transcript.agent_state import Format
from ledger.sources.transcript.assembler import Assembler
from ledger.sources.transcript.timeout import IdleTimeout
from ledger.sources.vibe.hooks import VibeHooks
from ledger.sources.vibe.legacy import LegacyLogs
from ledger.sources.vibe.settings import log_folders
from ledger.sources.vibe.task import RUNTIME
from ledger.sources.vibe.tools import FACTS
from ledger.sources.vibe.unified import UnifiedStore


class VibeReader(Reader):
    """Recognises Vibe's two layouts, and passes each log to `UnifiedStore` or `LegacyLogs`."""

    runtime = RUNTIME
    edition = 2
    hooks = VibeHooks()

    def __init__(self, agent_files: Sequence[Path] = ()) -> None:
        super().__init__(agent_files)
        self._unified = UnifiedStore(agent_files)
        self._legacy = LegacyLogs(agent_files)

    @staticmethod
    def usual_places(home: Path, environment: Mapping[str, str]) -> list[Path]:
        return log_folders(home, environment)

    @staticmethod
    def is_log(path: Path) -> bool:
        return UnifiedStore.is_log(path) or LegacyLogs.is_log(path)

    @staticmethod
    def is_side_file(path: Path) -> bool:
        return path.match("journal/*.jsonl")

    @staticmethod
    def is_agent_file(path: Path) -> bool:
        return path.suffix == ".toml" and path.parent.name == "agents"

    def files(self, log: Path) -> list[Path]:
        return self._layout(log).files(log)

    def owners(self, log: Path) -> dict[Path, str]:
        """The session's own files.

        A child also depends on its parent's, but those are the parent's originals.
        """
        try:
            task, _ = self._layout(log).read(log.absolute())
        except (Unreadable, *SHAPE_ERRORS):  # `read` has reported the cause.
            return {}
        return {path: task for path in self.files(log) if path.is_relative_to(log.parent)}

    def project(self, log: Path) -> str | None:
        return self._layout(log).project(log)

    def read(self, log: Path) -> Reading:
        # A session's relatives are found through the folders above it, which a relative path may not name.
        return guarded(log, None, self._read, log.absolute())

    def _read(self, log: Path) -> Reading:
        assembler = Assembler(Format(FACTS, steps={}), self.context)
        timeout = IdleTimeout(self.context.idle_before)
        yield from assembler.add(*self._layout(log).read(log))
        yield from assembler.join(timeout)
        # Vibe rewrites its files, so a reading cannot be resumed.
        yield Bookmark(None, timeout.waiting_since, whole=not assembler.has_exclusions)

    def _layout(self, log: Path) -> UnifiedStore | LegacyLogs:
        return self._unified if log.name == "CURRENT" else self._legacy
