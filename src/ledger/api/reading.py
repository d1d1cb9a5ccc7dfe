"""`ReadOnlyLedger`. Its methods import their own dependencies, so that commands start fast."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ledger.chain.engine import Engine
from ledger.chain.entry import entry_in_full
from ledger.chain.names import as_digest
from ledger.chain.scope import Scope
from ledger.chain.summary import TaskSummary
from ledger.errors import NotFound
from ledger.readmodel.listing import list_tasks
from ledger.store import Log

if TYPE_CHECKING:
    from ledger.audit.model import Audit
    from ledger.audit.report.gathering import Report
    from ledger.chain.duck import Connection
    from ledger.chain.model import Trace
    from ledger.chain.turns import Turn
    from ledger.chain.warehouse import Warehouse
    from ledger.config.policy import Policy
    from ledger.events import Evidence
    from ledger.integrity.verification import Verification
    from ledger.sdk.task import Task

AnyPath = str | os.PathLike[str]


class ReadOnlyLedger:
    """The part of `Ledger` that changes nothing in the log. It opens the log when it first needs it."""

    def __init__(self, home: Path, url: str | None) -> None:
        self._home, self._url, self._engine = home, url, Engine()
        self._opened: Log | None = None

    @property
    def home(self) -> Path:
        return self._home

    def close(self) -> None:
        self._engine.close()
        if self._opened:
            self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
        return list_tasks(self._log, self._engine, scope, late=late)

    def trace(self, task: "Task | str") -> "Trace":
        """Rebuild a task's evidence chain. Name it by its id, the runtime's, or the beginning of either."""
        from ledger.readmodel.traces import trace

        return trace(self._log, self._engine, task if isinstance(task, str) else task.id)

    def turns(self, task: "Task | str", first: int | None = None, last: int | None = None) -> "list[Turn]":
        """Each revision of a task from `first` to `last`, with its calls, children and answers.

        Work under an unknown revision is one more turn, at the end. In a range, it has the number 0.
        """
        from ledger.readmodel.traces import session

        return session(self._log, self._engine, task if isinstance(task, str) else task.id, first, last).turns

    def entry(self, position: int) -> dict[str, Any]:
        """One entry with its payload, as JSON values."""
        return entry_in_full(self._log, position)

    def evidence(self, reference: "Evidence | str") -> bytes:
        """The content under a digest, checked against it."""
        digest = as_digest(reference) if isinstance(reference, str) else reference.digest
        with self._log.snapshot() as log:
            content = log.evidence(digest) if digest.isascii() else None
        if content is None:
            raise NotFound(
                f"the evidence store has nothing under {digest!r:.100}; give the whole sha256:… digest"
            )
        return content

    def connect(self, *, policy: AnyPath | None = None) -> "Connection":
        """A DuckDB connection with the views over the log as it stands now. It can touch no file."""
        from ledger.audit.findings import run_rules

        warehouse = self._warehouse(Scope(), policy)
        run_rules(warehouse)
        return warehouse.connection

    def audit(
        self,
        task: "Task | str | None" = None,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        runtime: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        person: str | None = None,
        policy: AnyPath | None = None,
    ) -> "Audit":
        """Run the policy's rules, on one task and those below it or on all that the filters leave."""
        from ledger.readmodel.audits import audit

        scope = Scope(
            task=task_id(task),
            since=since,
            until=until,
            runtime=runtime,
            agent=agent,
            project=project,
            person=person,
        )
        return audit(self._log, self._engine, scope, self._policy(policy))

    def report(
        self,
        task: "Task | str | None" = None,
        *,
        frameworks: Iterable[str] = (),
        since: datetime | None = None,
        until: datetime | None = None,
        runtime: str | None = None,
        agent: str | None = None,
        project: str | None = None,
        person: str | None = None,
        policy: AnyPath | None = None,
        verify: bool = False,
        checkpoints: Iterable[AnyPath] = (),
        key: str | None = None,
        witnesses: Iterable[str] = (),
        tsa_certificate: AnyPath | None = None,
    ) -> "Report":
        """Write up an audit, with evidence for the clauses of `frameworks`, such as "soc2".

        With `verify`, the whole ledger is verified first. Without it, the report says that it was not.
        The arguments after it are those of the method `verify`, and each implies it.
        """
        from ledger.audit.report.gathering import gather
        from ledger.integrity.reporting import with_unchecked_proof, with_verification

        scope = Scope(
            task=task_id(task),
            since=since,
            until=until,
            runtime=runtime,
            agent=agent,
            project=project,
            person=person,
        )
        began_at, verification = datetime.now(UTC), None
        if verify or checkpoints or key is not None or witnesses or tsa_certificate is not None:
            verification = self.verify(
                *checkpoints, key=key, witnesses=witnesses, tsa_certificate=tsa_certificate
            )
        with self._warehouse(scope, policy) as warehouse:
            report = gather(warehouse, tuple(frameworks))
        if verification:
            return with_verification(report, verification, began_at)
        return with_unchecked_proof(report, self._home)

    def verify(
        self,
        *checkpoints: AnyPath,
        key: str | None = None,
        witnesses: Iterable[str] = (),
        tsa_certificate: AnyPath | None = None,
    ) -> "Verification":
        """Recompute everything that an answer rests on. Damage is in the result, and is not raised.

        `checkpoints` are files that you kept, or folders of them. `key` is the verifier key to trust.
        Each of the keys in `witnesses` must have cosigned one of them, and an authority under the file
        `tsa_certificate` must have timestamped one. Without `checkpoints`, the ledger's own are examined.
        """
        from ledger.integrity.attestations import trusted_attesters
        from ledger.integrity.verification import verify
        from ledger.proofs.notes import Verifier

        trusted = None if key is None else Verifier.parse(key)
        attesters = trusted_attesters(witnesses, None if tsa_certificate is None else Path(tsa_certificate))
        return verify(self._home, map(Path, checkpoints), trusted, url=self._url, attesters=attesters)

    @property
    def _log(self) -> Log:
        return self._open_log()

    def _open_log(self) -> Log:
        self._opened = self._opened or Log(self._home, self._url)
        return self._opened

    def _policy(self, path: AnyPath | None) -> "Policy":
        from ledger.config.policy import Policy

        return Policy.load(self._home, Path(path) if path else None)

    def _warehouse(self, scope: Scope, policy: AnyPath | None) -> "Warehouse":
        from ledger.chain.warehouse import Warehouse

        return Warehouse(self._log, scope, self._policy(policy))


def task_id(task: "Task | str | None") -> str | None:
    return task if task is None or isinstance(task, str) else task.id
