"""The ledger: record into it, import into it, and ask it."""

import os
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from ledger.audit.findings import run_rules
from ledger.chain.acceptance import AcceptanceState
from ledger.chain.duck import Connection
from ledger.chain.entry import entry_in_full
from ledger.chain.listing import list_tasks
from ledger.chain.model import Answer, TaskSummary, Trace
from ledger.chain.trace import trace
from ledger.chain.warehouse import Scope, Warehouse
from ledger.config.environment import (
    login,
)
from ledger.config.policy import Policy
from ledger.errors import NotFound
from ledger.events import (
    Event,
    Evidence,
    ResultReconciled,
    Verdict,
)
from ledger.events.parsing import read_events
from ledger.ingest.batches import append_placed
from ledger.ingest.logs.importing import Options, Progress, import_logs
from ledger.ingest.logs.summary import ImportSummary
from ledger.sdk import judging
from ledger.sdk.judging import Result
from ledger.sdk.recording import RecordingLedger
from ledger.sdk.task import Task
from ledger.store import Appended


class Ledger(RecordingLedger):
    """An open ledger, from `Ledger.open`. Threads may share it, and many processes may open the same."""

    def append(self, lines: IO[bytes]) -> list[Appended]:
        """Store events given as JSON Lines: all of them, or none. An error names line, field and cause."""
        return append_placed(self._log, list(read_events(lines)), writer="append")

    def import_logs(
        self,
        *paths: str | os.PathLike[str],
        since: datetime | None = None,
        dry_run: bool = False,
        settle: bool = False,
        progress: Progress | None = None,
    ) -> ImportSummary:
        """Import every log below these paths, by default in the runtimes' usual places.

        With `settle`, spans wait no longer for their ancestors, and are recorded as incomplete.
        `progress` is called with the number of logs done and their total.
        """
        return import_logs(
            self._log, list(map(Path, paths)), Options(since, dry_run, settle=settle), progress
        )

    def tasks(
        self,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        runtime: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        person: str | None = None,
        late: bool = False,
    ) -> list[TaskSummary]:
        """List tasks, children included, oldest first."""
        scope = Scope(since=since, until=until, runtime=runtime, agent=agent, project=project, person=person)
        return list_tasks(self._log, scope, late=late)

    def connect(self, *, policy: str | os.PathLike[str] | None = None) -> Connection:
        """A DuckDB connection with the views over the log as it stands now. It can touch no file."""
        warehouse = Warehouse(self._log, policy=Policy.load(self.home, Path(policy) if policy else None))
        run_rules(warehouse)
        return warehouse.connection

    def trace(self, task: Task | str) -> Trace:
        """Rebuild a task's evidence chain. Name it by its id, the runtime's, or the beginning of either."""
        return trace(self._log, self._engine, task.id if isinstance(task, Task) else task)

    def entry(self, position: int) -> dict[str, Any]:
        """One entry with its payload, as JSON values."""
        return entry_in_full(self._log, position)

    def evidence(self, reference: Evidence | str) -> bytes:
        """The content under a digest, checked against it."""
        digest = reference.digest if isinstance(reference, Evidence) else reference
        with self._log.snapshot() as log:
            content = log.evidence(digest) if digest.isascii() else None
        if content is None:
            raise NotFound(
                f"the evidence store has nothing under {digest!r:.100}; give the whole sha256:… digest"
            )
        return content

    def reconcile(
        self, result: Result | str | int, verdict: Verdict, *, reason: str, person: str | None = None
    ) -> Answer:
        """Record a person's verdict against the newest revisions, and return the result as it then stands.

        Name the result by its id, by its position, or by its task if that answered once.
        """
        log, person = self._log, person or login()

        def judgement(now: AcceptanceState) -> list[Event]:
            against = now.judged_by(now.judge)
            return [
                ResultReconciled(**against, verdict=verdict, author="human", person=person, reason=reason)
            ]

        decided = judging.decide(self._local_backend, result, judgement)
        answers = trace(log, self._engine, decided.links[0].task).results
        return next(answer for answer in answers if answer.result == decided.result)
