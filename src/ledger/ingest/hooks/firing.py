"""What a hook does once it is clear that there is something to do.

The agent waits for `capture` and `arrival`, so the store is loaded only where it is needed.
"""

import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from ledger.config.environment import ledger_url
from ledger.config.settings import Settings
from ledger.errors import LedgerError
from ledger.events import Authority, Definition, TaskDescribed, event_id
from ledger.sources import readers
from ledger.sources.reader import is_in_database
from ledger.sources.records import Record

# A runtime writes the end of a turn only after the turn's hooks have returned.
_IMPORT_DELAYS = (0, 1.5, 5)


class Firing:
    """One call of a hook by a runtime, with its payload and the logs that it concerns."""

    def __init__(self, home: Path, runtime: str, payload: Record) -> None:
        hooks = next((reader.hooks for reader in readers() if reader.runtime == runtime), None)
        if hooks is None:
            raise LedgerError(f"there are no hooks for {runtime!r}")
        self.home, self.runtime, self.payload, self.hooks = home, runtime, payload, hooks
        if not Path(payload["transcript_path"]).exists() and (found := self.logs()):
            self.payload = payload | {"transcript_path": str(found[0])}
        self.settings = Settings.load(home)
        self._time = datetime.now(UTC)
        self._captured: tuple[Definition, Authority] | None = None

    @property
    def is_admitted(self) -> bool:
        return self.settings.projects.admits(self.payload.get("cwd"))

    def capture(self) -> None:
        """Read the agent's file now. `record` stores it."""
        self._captured = self.hooks.definition(self.payload)

    def record(self) -> None:
        """Import the session, and keep what was captured. Nobody should wait for this."""
        from ledger.ingest.logs.importing import Options, import_logs
        from ledger.store import Log

        stopped_at = self._time if self.hooks.ends_turn(self.payload) else None
        with closing(Log(self.home, ledger_url())) as log:
            for seconds in _IMPORT_DELAYS:
                time.sleep(seconds)
                logs = self.logs()
                summary = import_logs(log, logs, Options(stopped_at=stopped_at)) if logs else None
                if summary and not summary.excluded and (described := self._described()):
                    log.append([described], writer=f"hook:{self.runtime}", compare_known=False)
        if not summary and not self.hooks.expects_log(self.payload):
            return
        if not summary or not summary.logs:
            raise LedgerError(f"there is no log at {self.payload['transcript_path']}")
        if summary.problems:
            first = summary.problems[0]
            raise LedgerError(
                f"not read: {first.path}{f':{first.line}' if first.line else ''}: {first.cause}"
            )

    def logs(self) -> list[Path]:
        return [path for path in self.hooks.logs(self.payload) if path.exists() or is_in_database(path)]

    def _described(self) -> TaskDescribed | None:
        if not self._captured or not (child := self.hooks.child(self.payload)):
            return None
        definition, authority = self._captured
        # One id for each child: the hook fires again when a child is resumed, and the first capture stands.
        described = event_id(child, "task.described", "captured at the spawn")
        return TaskDescribed(
            task=child, id=described, time=self._time, definition=definition, authority=authority
        )
