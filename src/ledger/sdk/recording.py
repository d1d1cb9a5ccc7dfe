"""The half of `Ledger` that opens a log and begins tasks."""

import os
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ledger.chain.engine import Engine
from ledger.config.environment import (
    host,
    is_disabled,
    is_server,
    ledger_home,
    ledger_url,
    working_directory,
)
from ledger.errors import InvalidSettings
from ledger.events import (
    Authority,
    TaskRevised,
    TaskStarted,
)
from ledger.sdk import tracing
from ledger.sdk.backend import LocalBackend, Origin
from ledger.sdk.background.recorders import Background, Off
from ledger.sdk.handle_state import HandleState, resumed
from ledger.sdk.handover import Grant
from ledger.sdk.recorder import Recorder
from ledger.sdk.task import Task
from ledger.store import Log

if TYPE_CHECKING:
    from ledger.sdk.remote_backend import RemoteBackend


class RecordingLedger:
    """The base of `ledger.api.Ledger`: an open log, and the recorder that writes to it."""

    def __init__(
        self, home: Path, url: str | None, token: str | None, *, queue_size: int | None, enabled: bool
    ) -> None:
        self._home, self._url, self._engine = home, url, Engine()
        self._opened: Log | None = None
        self._remote = _remote_backend(url, token) if url and enabled and is_server(url) else None
        self._local_backend = LocalBackend(self._open_log, self._engine)
        backend = self._remote or self._local_backend
        self._recorder: Recorder
        if not enabled:
            self._recorder = Off(backend)
        elif queue_size is not None:
            if url and not self._remote:
                with suppress(ImportError):  # Now, since a fork during the thread's import hangs the child.
                    import_module("ledger.store.postgres")
            self._recorder = Background(backend, home, queue_size)
        else:
            self._recorder = Recorder(backend)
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


def _remote_backend(url: str, token: str | None) -> "RemoteBackend":
    from ledger.sdk.remote_backend import RemoteBackend  # Only this needs an HTTP library.

    return RemoteBackend(url, token)
