"""`Ledger`: adds recording, importing, signing and erasing to `ReadOnlyLedger`."""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from ledger.api.reading import AnyPath, ReadOnlyLedger, task_id
from ledger.chain.acceptance import AcceptanceState
from ledger.chain.model import Answer
from ledger.chain.scope import Scope
from ledger.config.environment import (
    host,
    is_disabled,
    is_server,
    ledger_home,
    ledger_url,
    login,
    working_directory,
)
from ledger.errors import InvalidQuery, InvalidSettings
from ledger.events import (
    Authority,
    Event,
    ResultReconciled,
    TaskRevised,
    TaskStarted,
    Verdict,
)
from ledger.events.parsing import read_events
from ledger.ingest.batches import append_placed
from ledger.ingest.logs.importing import Options, Progress, import_logs
from ledger.ingest.logs.summary import ImportSummary
from ledger.sdk import judging, tracing
from ledger.sdk.backend import LocalBackend, Origin
from ledger.sdk.background.recorders import Background, Off
from ledger.sdk.handle_state import HandleState, resumed
from ledger.sdk.handover import Grant
from ledger.sdk.judging import Result
from ledger.sdk.recorder import Recorder
from ledger.sdk.task import Task
from ledger.store import Appended, Log

if TYPE_CHECKING:
    from ledger.integrity.bundles.summary import BundleSummary
    from ledger.integrity.erasure import ErasureReceipt
    from ledger.integrity.signing import SignedCheckpoint
    from ledger.sdk.remote_backend import RemoteBackend


class Ledger(ReadOnlyLedger):
    """An open ledger, from `Ledger.open`. Threads may share it, and many processes may open the same."""

    def __init__(
        self, home: Path, url: str | None, token: str | None, *, queue_size: int | None, enabled: bool
    ) -> None:
        super().__init__(home, url)
        self._remote = _remote_backend(url, token) if url and enabled and is_server(url) else None
        self._local_backend = LocalBackend(self._open_log, self._engine)
        backend = self._remote or self._local_backend
        self._recorder: Recorder
        if not enabled:
            self._recorder = Off(backend)
        elif queue_size is not None:
            if not self._remote:  # Now, since a fork during the thread's import hangs the child.
                with suppress(ImportError):
                    for module in ("store.schema", "chain.event_rows", "store.postgres" if url else "store"):
                        import_module(f"ledger.{module}")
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

    def flush(self, timeout: float = 5) -> bool:
        """Wait until all that was recorded is durable, or on record as dropped. False if time ran out."""
        return self._recorder.flush(timeout)

    def close(self) -> None:
        """Close the ledger, as the end of the process also does. In the background, it waits 5 s at most."""
        if self._recorder.close():
            super().close()
            if self._remote:
                self._remote.close()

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
        *paths: AnyPath,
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

    def reconcile(
        self, result: Result | str | int, verdict: Verdict, *, reason: str, person: str | None = None
    ) -> Answer:
        """Record a person's verdict against the newest revisions, and return the result as it then stands.

        Name the result by its id, by its position, or by its task if that answered once.
        """
        person = person or login()
        self._recorder.flushed_backend()

        def judgement(now: AcceptanceState) -> list[Event]:
            against = now.judged_by(now.judge)
            return [
                ResultReconciled(**against, verdict=verdict, author="human", person=person, reason=reason)
            ]

        decided = judging.decide(self._local_backend, result, judgement)
        answers = self.trace(decided.links[0].task).results
        return next(answer for answer in answers if answer.result == decided.result)

    def checkpoint(self) -> "SignedCheckpoint":
        """Sign the log as it stands. Keep `note` where the ledger's owner cannot change it.

        The witnesses and the timestamp authority in the settings are asked to sign too. If one does not,
        `failures` says why.
        """
        from ledger.integrity.attesting import signed_checkpoint

        return signed_checkpoint(self._log)

    def bundle(
        self,
        path: AnyPath,
        task: Task | str | None = None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        payloads: bool = True,
        originals: bool = False,
        previous: AnyPath | None = None,
        policy: AnyPath | None = None,
        by: str | None = None,
    ) -> "BundleSummary":
        """Write a task's record with its proofs to a zip file, or with a period its evidence pack.

        This appends a seal in the name of `by`, by default the login name; "" names nobody. The file
        proves that it extends `previous`, a bundle or a checkpoint; a pack by default the log's last pack.
        """
        from ledger.integrity.bundles.making import make_bundle, task_spec
        from ledger.integrity.bundles.pack import pack_spec
        from ledger.integrity.bundles.summary import summarise_bundle

        if originals and not payloads:
            raise InvalidQuery("originals hold all the content, so they cannot go without payloads")
        earlier = Path(previous) if previous else None
        if since or until:
            with self._warehouse(Scope(task=task_id(task), since=since, until=until), policy) as warehouse:
                spec = pack_spec(warehouse, payloads=payloads, previous=earlier)
        elif (name := task_id(task)) is not None:
            spec = task_spec(self._log, name, self._policy(policy), payloads=payloads, previous=earlier)
        else:
            raise InvalidQuery("name a task, or give a period with since or until")
        person = login() if by is None else by or None
        made = make_bundle(self._log, replace(spec, originals=originals), Path(path), person=person)
        return summarise_bundle(made, Path(path))

    def erase(
        self,
        task: Task | str | None = None,
        *,
        before: datetime | None = None,
        person: str | None = None,
        matching: str | None = None,
        reason: str = "",
        copies: bool = False,
        by: str | None = None,
        dry_run: bool = False,
    ) -> "ErasureReceipt":
        """Erase content for good: of a task, from before a time, of a person, or all that holds a text.

        Give exactly one of these, and a `reason` unless it is a `dry_run`. `copies` also erases the
        other entries that repeat the content. What a legal hold protects stays, and is in the receipt.
        """
        from ledger.integrity import erasure
        from ledger.integrity.selecting import selector

        select = selector(task=task_id(task), before=before, person=person, matching=matching)
        if dry_run:
            return erasure.preview(self._log, select, with_copies=copies)
        return erasure.erase(self._log, select, with_copies=copies, reason=reason, person=by or login())

    @property
    def _log(self) -> Log:
        """The log, with all that was recorded so far."""
        self._recorder.flushed_backend()
        return self._open_log()


def _remote_backend(url: str, token: str | None) -> "RemoteBackend":
    from ledger.sdk.remote_backend import RemoteBackend  # Only this needs an HTTP library.

    return RemoteBackend(url, token)
