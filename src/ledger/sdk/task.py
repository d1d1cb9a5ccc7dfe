"""`Task`: the handle through which a program records one task and its delegations."""

import asyncio
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from types import TracebackType
from typing import Any, Literal, ParamSpec, Self, TypeVar, overload

from ledger.chain.acceptance import AcceptanceState
from ledger.errors import AuthorityWidened, InvalidEvent
from ledger.events import (
    Authority,
    Context,
    Contract,
    Definition,
    Effect,
    Envelope,
    Event,
    Evidence,
    Restatement,
    ResultAccepted,
    ResultReconciled,
    ResultReturned,
    Status,
    TaskDescribed,
    TaskEnded,
    TaskHandedOver,
    TaskRevised,
    TaskSpawned,
    TaskStarted,
    UsageRecorded,
    Verdict,
    new_event_id,
)
from ledger.events.ceilings import beyond
from ledger.sdk import current, judging, tracing
from ledger.sdk.backend import Backend, Origin, TaskRevision
from ledger.sdk.calls import CallSpec, ToolCall, describe
from ledger.sdk.handle_state import HandleState
from ledger.sdk.handover import Grant, token_for
from ledger.sdk.judging import Result
from ledger.sdk.recorder import Recorder
from ledger.sdk.values import size_of

P = ParamSpec("P")
R = TypeVar("R")


class Task:
    """A handle on one task, from `Ledger.task`, `Task.spawn` or `Ledger.resume`.

    A handle acts under the revision that it last saw. One that is added through another handle reaches it by
    `refresh`, `receive` or `accept`.
    """

    def __init__(self, recorder: Recorder, state: HandleState) -> None:
        self.id: str = state.task
        self.agent: str = agent if isinstance(agent := state.origin.agent, str) else "unknown"
        self._recorder, self._state = recorder, state

    def __repr__(self) -> str:
        return f"<Task {self.agent!r} {self.id}>"

    @property
    def instructions(self) -> str | None:
        """The newest instructions that this handle has seen. None if they were erased."""
        return self._state.seen.instructions

    @property
    def revision(self) -> int:
        """The number of the revision that this handle acts under, counted from 1."""
        return self._current().revision

    @property
    def parent_revision(self) -> int | None:
        """The parent's revision that this task's instructions were given under. None for a top task.

        This is the number that an envelope reports.
        """
        return self._current().parent_revision

    def revise(
        self, instructions: str, *, label: str | None = None, author: Literal["human", "agent"] | None = None
    ) -> None:
        """Record new instructions: by default the human's for a top task, and the parent's for a child."""
        state, new_revision = self._state, TaskRevision(new_event_id(self.id), instructions, label)
        with self._recorder.recording(self.id, revises=True):
            author = author or state.usual_author
            parent = state.origin.parent if author == "agent" else None
            if parent and state.parent:
                new_revision.parent_revision = state.parent.seen.id
            revised = TaskRevised(task=self.id, author=author, **vars(new_revision))
            if parent and not state.parent:
                send = partial(_send_under_newest, parent, revised, new_revision)
                self._recorder.work(self.id, send, size=size_of(revised), revises=True)
            else:
                self._recorder.write(revised)
        state.act_under(new_revision)

    def refresh(self) -> str | None:
        """Load the newest instructions and ceiling, whoever recorded them, and return the instructions."""
        if self._recorder.is_on:
            backend = self._recorder.flushed_backend()
            self._state.adopt_revision(backend)
            self._state.read_ceiling(backend)
        return self.instructions

    def spawn(
        self,
        agent: str,
        instructions: str,
        *,
        context: Literal["fresh", "inherited"] | Context,
        authority: Authority | None = None,
        delegable: Authority | None = None,
        allow_widening: bool = False,
        purpose: str | None = None,
        acceptance: str | None = None,
        contract: Contract | None = None,
        restatement: Restatement | None = None,
        review: bool | None = None,
        definition: Definition | None = None,
        model: str | None = None,
    ) -> "Task":
        """Delegate, under the revision that this handle has seen.

        Raises AuthorityWidened if the child would get more than this task may hand on. With
        `allow_widening`, such a spawn is recorded as it is.
        """
        state, trace = self._state, tracing.active() or self._state.trace
        origin = Origin(agent, self.id, state.origin.setting, state.origin.ceiling)
        child = HandleState.new(origin, trace, instructions, parent=state)
        with self._recorder.recording(self.id, 3 if definition is None else 4):
            spawned = TaskSpawned(
                task=self.id,
                child=child.task,
                agent=agent,
                parent_revision=state.seen.id,
                context=Context(choice=context) if isinstance(context, str) else context,
                authority=authority,
                delegable=delegable,
                purpose=purpose,
                acceptance=acceptance,
                contract=contract,
                restatement=restatement,
                review=review,
            )
            setting = origin.setting | tracing.as_recorded(trace)
            started = TaskStarted(task=child.task, parent=self.id, agent=agent, model=model, **setting)
            brief = TaskRevised(task=child.task, author="agent", **vars(child.seen))
            described = [TaskDescribed(task=child.task, definition=definition)] if definition else []
            grant = Grant(spawned.authority, spawned.delegable)
            if not allow_widening:
                self._refuse_widening(agent, grant)
            self._recorder.write(spawned, started, brief, *described)
            child.origin = replace(origin, ceiling=grant.ceiling(origin.ceiling))
        return Task(self._recorder, child)

    def handover(self) -> str:
        """A string from which `Ledger.resume` continues this task in another thread or process.

        With a server's token, it also records that one more token may write to the task.
        """
        self._state.is_shared = True
        if self._recorder.has_token:
            with self._recorder.recording(self.id):
                self._recorder.write(TaskHandedOver(task=self.id))
        return token_for(self.id, self._state.seen.id, tracing.active() or self._state.trace)

    @overload
    def tool(self, name: Callable[P, R], /) -> Callable[P, R]: ...

    @overload
    def tool(
        self,
        name: str | None = None,
        arguments: object = None,
        *,
        effect: Effect = "unknown",
        targets: Iterable[str | os.PathLike[str]] | None = None,
        connector: bool | None = None,
    ) -> ToolCall: ...

    def tool(
        self,
        name: str | Callable[P, R] | None = None,
        arguments: object = None,
        *,
        effect: Effect = "unknown",
        targets: Iterable[str | os.PathLike[str]] | None = None,
        connector: bool | None = None,
    ) -> ToolCall | Callable[P, R]:
        """Record a tool call: `with`, `async with`, or as a decorator."""
        if callable(name):
            return self.tool()(name)
        return self._call(CallSpec(name, arguments, effect, targets, connector))

    def evidence(
        self, content: str | bytes, *, name: str | None = None, locator: str | None = None
    ) -> Evidence:
        """Keep long output in the evidence store, to cite it in an envelope."""
        return self._recorder.keep(self.id, content, name=name, locator=locator)

    def usage(
        self,
        *,
        input_tokens: int,
        output_tokens: int,
        model: str | None = None,
        cached_tokens: int | None = None,
        cache_write_tokens: int | None = None,
    ) -> None:
        """Record the tokens of one model call. Cache reads and writes are part of the input."""
        with self._recorder.recording(self.id):
            self._recorder.write(
                UsageRecorded(
                    task=self.id,
                    model=model,
                    input_tokens=input_tokens,
                    output_tokens=output_tokens,
                    cached_tokens=cached_tokens,
                    cache_write_tokens=cache_write_tokens,
                )
            )

    def finish(self, answer: str | Envelope, *, complete: bool = True, revision: int | None = None) -> Result:
        """Return a result and end the task. A later revision reopens it.

        Give `revision` if the work was done under an earlier one than this handle has seen.
        """
        text, envelope = (answer.assessment, answer) if isinstance(answer, Envelope) else (answer, None)
        result = Result(new_event_id(self.id), self.id, text, envelope, complete)
        with self._recorder.recording(self.id, 2):
            if answer is None:
                raise InvalidEvent("answer: is missing; to end without one, call end()")
            returned = ResultReturned(
                task=self.id,
                id=result.id,
                text=None if envelope else text,
                envelope=envelope,
                complete=complete,
                revision=self._state.seen.id if revision is None else self._current().numbered(revision),
            )
            self._recorder.write(returned, TaskEnded(task=self.id, status="completed"))
            self._state.ended_under = self._state.seen.id
        return result

    def end(self, status: Status, reason: str | None = None) -> None:
        """End the task without a result."""
        with self._recorder.recording(self.id):
            self._recorder.write(TaskEnded(task=self.id, status=status, reason=reason))
            self._state.ended_under = self._state.seen.id

    def receive(self, result: Result | str) -> None:
        """Record that this task has seen a result. `accept` and `reconcile` imply it."""
        delivery = partial(judging.delivery, recipient=self.id, time=datetime.now(UTC))
        with self._recorder.recording(self.id):
            name = judging.name_of(result)
            self._recorder.work(self.id, lambda backend: judging.decide(backend, name, delivery))
        if self._recorder.waits:
            self._state.adopt_revision(self._recorder.flushed_backend())

    def accept(
        self,
        result: Result | str,
        *,
        checked: Iterable[Evidence] | None = None,
        artifact_revision: str | None = None,
        as_partial: bool = False,
    ) -> None:
        """Take a result into this task's work, naming the evidence and the artifact that were checked.

        Raises LateResult if any instructions in its chain changed and no verdict covers that, and
        ResultRefused if its verdict is not "applicable" or it is partial.
        The check is atomic with the append.
        """
        if not self._recorder.is_on:
            return
        backend, checks = self._recorder.flushed_backend(), _checks(checked, artifact_revision)

        def acceptance(now: AcceptanceState) -> list[Event]:
            judging.require_above(now, self.id)
            events = judging.delivery(now, self.id, datetime.now(UTC))
            if not judging.objection(now, as_partial=as_partial):
                events.append(ResultAccepted(**now.judged_by(self.id), as_partial=as_partial, **checks))
            return events

        seen = self._state.seen
        decided = judging.decide(backend, result, acceptance)
        if (newest := decided.newest_revisions().get(self.id, seen.id)) != seen.id:
            self._state.adopt_revision(backend, newest)
        if refusal := judging.objection(decided, as_partial=as_partial):
            raise refusal

    async def accept_async(
        self,
        result: Result | str,
        *,
        checked: Iterable[Evidence] | None = None,
        artifact_revision: str | None = None,
        as_partial: bool = False,
    ) -> None:
        """Like `accept`, without blocking the event loop."""
        await asyncio.to_thread(
            self.accept, result, checked=checked, artifact_revision=artifact_revision, as_partial=as_partial
        )

    def reconcile(
        self,
        result: Result | str,
        verdict: Verdict,
        *,
        reason: str,
        checked: Iterable[Evidence] | None = None,
        artifact_revision: str | None = None,
    ) -> None:
        """Give a verdict against the revision that this handle has seen. It covers no later one."""
        seen, time = self._state.seen.id, datetime.now(UTC)
        with self._recorder.recording(self.id):
            fields: dict[str, Any] = {
                "id": new_event_id(self.id),  # A retry must not give a second verdict.
                "verdict": verdict,
                "reason": reason,
                **_checks(checked, artifact_revision),
            }

            def judgement(now: AcceptanceState) -> list[Event]:
                judging.require_above(now, self.id)
                against: dict[str, Any] = now.judged_by(self.id) | {"revision": seen} | fields
                reconciled = ResultReconciled(**against, time=time, author="agent")
                return [*judging.delivery(now, self.id, time), reconciled]

            name = judging.name_of(result)
            self._recorder.work(
                self.id, lambda backend: judging.decide(backend, name, judgement), size=size_of(fields)
            )

    def __enter__(self) -> Self:
        current.enter(self)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, raised: BaseException | None, _: TracebackType | None
    ) -> None:
        current.leave()
        self._end_if_running(raised)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, raised: BaseException | None, _: TracebackType | None
    ) -> None:
        current.leave()
        await self._recorder.run_off_loop(lambda: self._end_if_running(raised))

    def _end_if_running(self, raised: BaseException | None) -> None:
        status: Status = "failed" if isinstance(raised, Exception) else "interrupted"
        with self._recorder.recording(self.id):
            if raised is None:
                ended = TaskEnded(task=self.id, status="completed")
            else:
                ended = TaskEnded(task=self.id, status=status, reason=describe(raised))
            if self._recorder.waits or self._state.is_shared:
                self._recorder.work(self.id, partial(_end_unless_ended, ended))
            elif self._state.ended_under != self._state.seen.id:
                self._recorder.write(ended)
            self._state.ended_under = self._state.seen.id

    def _call(self, spec: CallSpec) -> ToolCall:
        return ToolCall(self._recorder, self.id, lambda: self._state.seen.id, spec)

    def _refuse_widening(self, agent: str, grant: Grant) -> None:
        origin = self._state.origin
        ceiling, project = origin.ceiling or Authority(), origin.setting.get("project")
        if extra := [item for stated in grant if stated for item in beyond(stated, ceiling, project)]:
            violation = AuthorityWidened(
                f"{agent} would get more than {self.agent} may hand on: {', '.join(dict.fromkeys(extra))}."
                " Narrow it, or pass allow_widening=True to record it as it is."
            )
            self._recorder.report_violation(violation)

    def _current(self) -> HandleState:
        """The state, with the revisions from other handles if the recorder may wait for the log."""
        if self._recorder.waits:
            self._state.read_revisions(self._recorder.flushed_backend())
        return self._state


def _send_under_newest(
    parent: str, revised: TaskRevised, new_revision: TaskRevision, backend: Backend
) -> None:
    new_revision.parent_revision = backend.progress(parent).revisions[-1].id
    backend.append([revised.model_copy(update={"parent_revision": new_revision.parent_revision})])


def _end_unless_ended(ended: TaskEnded, backend: Backend) -> None:
    if backend.progress(ended.task).is_running:
        backend.append([ended])


def _checks(evidence: Iterable[Evidence] | None, artifact_revision: str | None) -> dict[str, Any]:
    return {"checked": None if evidence is None else tuple(evidence), "artifact_revision": artifact_revision}
