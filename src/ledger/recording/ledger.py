"""The ledger: record into it, import into it, and ask it."""

import os
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Self

from ledger.analysis.auditing import run_rules
from ledger.analysis.duck import Connection
from ledger.analysis.engine import Engine
from ledger.analysis.entry import entry_in_full
from ledger.analysis.listing import list_tasks
from ledger.analysis.model import Answer, TaskSummary, Trace
from ledger.analysis.policy import Policy
from ledger.analysis.standing import Standing
from ledger.analysis.trace import trace
from ledger.analysis.warehouse import Scope, Warehouse
from ledger.errors import NotFound
from ledger.events import (
    Authority,
    Event,
    Evidence,
    ResultReconciled,
    TaskRevised,
    TaskStarted,
    Verdict,
    new_task_id,
)
from ledger.events.lines import read_events
from ledger.recording import judging, tracing
from ledger.recording.appending import append_placed
from ledger.recording.handover import Grant, ceiling_of, events_of, read_token
from ledger.recording.imports.importing import Options, Progress, import_logs
from ledger.recording.imports.summary import ImportSummary
from ledger.recording.judging import Result
from ledger.recording.recorder import Recorder, checked
from ledger.recording.task import Task
from ledger.recording.whereabouts import host, ledger_home, ledger_url, login, working_directory
from ledger.store import Appended, Log


class Ledger:
    """Get one from `Ledger.open`. Threads may share it, and any number of processes may open the same."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._engine = Engine()
        self._recorder = Recorder(log, self._engine)

    @classmethod
    def open(cls, home: str | os.PathLike[str] | None = None, *, url: str | None = None) -> Self:
        """Open the ledger in `home`, else in LEDGER_HOME, else in the user's data folder.

        With `url`, else LEDGER_URL, its log is in PostgreSQL. An empty `url` means the folder's own.
        """
        return cls(Log(ledger_home(home), ledger_url(url)))

    @property
    def home(self) -> Path:
        return self._log.home

    def close(self) -> None:
        self._engine.close()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def task(
        self,
        agent: str,
        instructions: str,
        *,
        authority: Authority | None = None,
        delegable: Authority | None = None,
        label: str | None = None,
        model: str | None = None,
        runtime: str = "python",
        conversation: str | None = None,
        project: str | None = None,
        branch: str | None = None,
        commit: str | None = None,
        person: str | None = None,
    ) -> Task:
        """Begin a top task with the human's first instructions.

        `delegable` is what it may hand on, by default its `authority`. `label` names the first revision.
        `project` is the folder that relative paths start from, by default the working directory.
        """
        context = tracing.active()
        with checked():
            started = TaskStarted(
                task=new_task_id(),
                agent=agent,
                authority=authority,
                delegable=delegable,
                model=model,
                runtime=runtime,
                conversation=conversation,
                project=working_directory() if project is None else project,
                branch=branch,
                commit=commit,
                person=person,
                host=host(),
                **tracing.as_recorded(context),
            )
            first = TaskRevised(task=started.task, instructions=instructions, label=label, author="human")
        self._recorder.write(started, first)
        ceiling = Grant(started.authority, started.delegable).ceiling(None)
        return Task(self._recorder, dict(started), dict(first), ceiling, context)

    def resume(self, handover: str) -> Task:
        """Continue a task from the string that `Task.handover` gave, under the revision it had then."""
        with self._log.snapshot() as log:
            revision, context = read_token(log, handover)
            task = revision.entry["task"]
            started = events_of(log, task, "task.started")[0]
            return Task(self._recorder, started.fields, revision.fields, ceiling_of(log, task), context)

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
        record = judging.find(self._recorder, result)
        person = person or login()

        def judgement(now: Standing) -> list[Event]:
            against = now.judged_by(now.judge)
            return [
                ResultReconciled(**against, verdict=verdict, author="human", person=person, reason=reason)
            ]

        judging.decide(self._recorder, record, judgement)
        return next(
            answer
            for answer in self.trace(record.entry["task"]).results
            if answer.position == record.position
        )
