"""The ledger: record into it, import into it, and ask it."""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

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
from ledger.errors import InvalidSettings, NotFound
from ledger.events import (
    Authority,
    Event,
    Evidence,
    ResultReconciled,
    TaskRevised,
    TaskStarted,
    Verdict,
)
from ledger.events.lines import read_events
from ledger.recording import judging, tracing
from ledger.recording.appending import append_placed
from ledger.recording.background.recorders import Background, Off
from ledger.recording.desk import LocalDesk, Origin
from ledger.recording.handle_state import HandleState, resumed
from ledger.recording.handover import Grant
from ledger.recording.imports.importing import Options, Progress, import_logs
from ledger.recording.imports.summary import ImportSummary
from ledger.recording.judging import Result
from ledger.recording.recorder import Recorder
from ledger.recording.task import Task
from ledger.recording.whereabouts import (
    host,
    is_disabled,
    is_server,
    ledger_home,
    ledger_url,
    login,
    working_directory,
)
from ledger.store import Appended, Log

if TYPE_CHECKING:
    from ledger.recording.remote import RemoteDesk


class Ledger:
    """Get one from `Ledger.open`. Threads may share it, and any number of processes may open the same."""

    def __init__(
        self, home: Path, url: str | None, token: str | None, *, queue_size: int | None, enabled: bool
    ) -> None:
        self._home, self._url, self._engine = home, url, Engine()
        self._opened: Log | None = None
        self._remote = _remote_desk(url, token) if url and enabled and is_server(url) else None
        self._own_desk = LocalDesk(self._open_log, self._engine)
        desk = self._remote or self._own_desk
        self._recorder: Recorder
        if not enabled:
            self._recorder = Off(desk)
        elif queue_size is not None:
            if url and not self._remote:
                with suppress(ImportError):  # Now, since a fork during the thread's import hangs the child.
                    import_module("ledger.store.postgres")
            self._recorder = Background(desk, home, queue_size)
        else:
            self._recorder = Recorder(desk)
            if not self._remote:
                self._open_log()  # Refuse a newer format or a foreign file at once.

    @classmethod
    def open(
        cls,
        home: str | os.PathLike[str] | None = None,
        *,
        url: str | None = None,
        token: str | None = None,
        background: bool = False,
        queue_size: int = 10_000,
        enabled: bool = True,
    ) -> Self:
        """Open the ledger in `home`, else in LEDGER_HOME, else in the user's data folder.

        `url`, else LEDGER_URL, is that of PostgreSQL or of `ledger serve`. An empty one means the folder's
        own log. A server's `token` is by default LEDGER_TOKEN.

        A call that records returns once its events are durable. With `background`, it queues them, and
        neither waits nor raises. Without `enabled`, or with LEDGER_DISABLED, nothing is recorded.
        """
        if not isinstance(queue_size, int) or queue_size < 1:
            raise InvalidSettings("queue_size should be a whole number of at least 1")
        return cls(
            ledger_home(home),
            ledger_url(url),
            token or os.environ.get("LEDGER_TOKEN"),
            queue_size=queue_size if background else None,
            enabled=enabled and not is_disabled(),
        )

    @property
    def home(self) -> Path:
        return self._home

    def flush(self, timeout: float = 5) -> bool:
        """Wait until all that was recorded is durable, or on record as dropped. False if time ran out."""
        return self._recorder.flush(timeout)

    def close(self) -> None:
        """In the background, this waits 5 seconds at most. It is also done when the process ends."""
        if self._recorder.close():
            for part in (self._engine, self._opened, self._remote):
                if part:
                    part.close()

    @property
    def _log(self) -> Log:
        """With all that was recorded so far."""
        self._recorder.caught_up()
        return self._open_log()

    def _open_log(self) -> Log:
        self._opened = self._opened or Log(self._home, self._url)
        return self._opened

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
        setting: dict[str, Any] = {
            "runtime": runtime,
            "conversation": conversation,
            "project": working_directory() if project is None else project,
            "branch": branch,
            "commit": commit,
            "person": person,
            "host": host(),
        }
        state = HandleState.new(
            Origin(agent, None, setting, None), tracing.active(), instructions, label=label
        )
        with self._recorder.recording(state.task, 2):
            started = TaskStarted(
                task=state.task,
                agent=agent,
                authority=authority,
                delegable=delegable,
                model=model,
                **setting | tracing.as_recorded(state.trace),
            )
            self._recorder.write(started, TaskRevised(task=state.task, author="human", **vars(state.seen)))
            state.origin = replace(
                state.origin, ceiling=Grant(started.authority, started.delegable).ceiling(None)
            )
        return Task(self._recorder, state)

    def resume(self, handover: str) -> Task:
        """Continue a task from the string that `Task.handover` gave, under the revision it had then."""
        return Task(self._recorder, resumed(self._recorder, handover))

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

        def judgement(now: Standing) -> list[Event]:
            against = now.judged_by(now.judge)
            return [
                ResultReconciled(**against, verdict=verdict, author="human", person=person, reason=reason)
            ]

        decided = judging.decide(self._own_desk, result, judgement)
        answers = trace(log, self._engine, decided.links[0].task).results
        return next(answer for answer in answers if answer.result == decided.result)


def _remote_desk(url: str, token: str | None) -> "RemoteDesk":
    from ledger.recording.remote import RemoteDesk  # Only this needs an HTTP library.

    return RemoteDesk(url, token)
