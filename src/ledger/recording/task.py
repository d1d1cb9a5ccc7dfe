"""A handle on one task: a place for every step of a careful delegation."""

import asyncio
import os
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from types import TracebackType
from typing import Any, Literal, ParamSpec, Self, TypeVar, overload

from ledger.analysis.standing import Standing
from ledger.errors import AuthorityWidened, InvalidEvent, NotFound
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
    TaskRevised,
    TaskSpawned,
    TaskStarted,
    UsageRecorded,
    Verdict,
    new_task_id,
)
from ledger.recording import judging, tracing
from ledger.recording.calls import CallSpec, ToolCall, describe, recording
from ledger.recording.handover import Grant, events_of, token_for
from ledger.recording.judging import Result
from ledger.recording.recorder import Recorder, checked
from ledger.store import Record

P = ParamSpec("P")
R = TypeVar("R")

_entered: ContextVar[tuple["Task", ...]] = ContextVar("ledger_tasks", default=())


class Task:
    """Comes from `Ledger.task`, `Task.spawn` or `Ledger.resume`. Each method returns once it is on disk.

    A handle acts under the revision that it last saw. One that is added through another handle reaches
    it by `refresh`, `receive` or `accept`.
    """

    def __init__(
        self,
        recorder: Recorder,
        started: dict[str, Any],
        revision: dict[str, Any],
        ceiling: Authority | None,
        trace: tracing.TraceContext | None,
        parent: "Task | None" = None,
    ) -> None:
        self.id: str = started["task"]
        self.agent: str = started["agent"]
        self._recorder, self._started, self._seen = recorder, started, revision
        self._ceiling, self._trace, self._parent = ceiling, trace, parent

    def __repr__(self) -> str:
        return f"<Task {self.agent!r} {self.id}>"

    @property
    def instructions(self) -> str | None:
        """The newest instructions that this handle has seen. None if they were erased."""
        return self._seen.get("instructions")

    @property
    def revision(self) -> int:
        """Their number, counted from 1."""
        return [record.entry["id"] for record in self._revisions(self.id)].index(self._seen["id"]) + 1

    @property
    def parent_revision(self) -> int | None:
        """The parent's revision that they were given under: what an envelope reports. None for a top task."""
        own = self._revisions(self.id)[: self.revision]
        sent_under = [given for record in own if (given := record.entry.get("parent_revision"))]
        if not sent_under:
            return None
        parents = [record.entry["id"] for record in self._revisions(self._started["parent"])]
        return parents.index(sent_under[-1]) + 1

    def revise(
        self, instructions: str, *, label: str | None = None, author: Literal["human", "agent"] | None = None
    ) -> None:
        """Record new instructions: by default the human's for a top task, and the parent's for a child."""
        parent = self._started.get("parent")
        author = author or ("agent" if parent else "human")
        sent_under = None
        if parent and author == "agent":
            sent_under = self._parent._seen["id"] if self._parent else self._revisions(parent)[-1].entry["id"]
        with checked():
            revised = TaskRevised(
                task=self.id,
                instructions=instructions,
                label=label,
                author=author,
                parent_revision=sent_under,
            )
        self._recorder.write(revised)
        self._seen = dict(revised)

    def refresh(self) -> str | None:
        """Take up the task's newest instructions, whoever recorded them, and return them."""
        self._seen = self._revisions(self.id)[-1].fields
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
        child, trace = new_task_id(), tracing.active() or self._trace
        with checked():
            spawned = TaskSpawned(
                task=self.id,
                child=child,
                agent=agent,
                parent_revision=self._seen["id"],
                context=Context(choice=context) if isinstance(context, str) else context,
                authority=authority,
                delegable=delegable,
                purpose=purpose,
                acceptance=acceptance,
                contract=contract,
                restatement=restatement,
                review=review,
            )
            setting: dict[str, Any] = {name: self._started.get(name) for name in _INHERITED_SETTING}
            setting |= tracing.as_recorded(trace)
            started = TaskStarted(task=child, parent=self.id, agent=agent, model=model, **setting)
            brief = TaskRevised(
                task=child, instructions=instructions, author="agent", parent_revision=self._seen["id"]
            )
            described = [TaskDescribed(task=child, definition=definition)] if definition else []
        grant = Grant(spawned.authority, spawned.delegable)
        if not allow_widening:
            self._refuse_widening(agent, grant)
        self._recorder.write(spawned, started, brief, *described)
        return Task(self._recorder, dict(started), dict(brief), grant.ceiling(self._ceiling), trace, self)

    def handover(self) -> str:
        """A string from which `Ledger.resume` continues this task in another thread or process."""
        return token_for(self.id, self._seen["id"], tracing.active() or self._trace)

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
        with checked():
            return self._recorder.keep(self.id, content, name=name, locator=locator)

    def usage(self, *, input_tokens: int, output_tokens: int, model: str | None = None) -> None:
        """Record the tokens of one model call."""
        with checked():
            used = UsageRecorded(
                task=self.id, input_tokens=input_tokens, output_tokens=output_tokens, model=model
            )
        self._recorder.write(used)

    def finish(self, answer: str | Envelope, *, complete: bool = True, revision: int | None = None) -> Result:
        """Return a result and end the task. A later revision reopens it.

        Give `revision` if the work was done under an earlier one than this handle has seen.
        """
        if answer is None:
            raise InvalidEvent("answer: is missing; to end without one, call end()")
        envelope = answer if isinstance(answer, Envelope) else None
        with checked():
            returned = ResultReturned(
                task=self.id,
                text=None if isinstance(answer, Envelope) else answer,
                envelope=envelope,
                complete=complete,
                revision=self._seen["id"] if revision is None else self._revision_numbered(revision),
            )
        self._recorder.write(returned, TaskEnded(task=self.id, status="completed"))
        text = answer.assessment if isinstance(answer, Envelope) else answer
        return Result(returned.id, self.id, text, envelope, complete)

    def end(self, status: Status, reason: str | None = None) -> None:
        """End the task without a result."""
        with checked():
            self._recorder.write(TaskEnded(task=self.id, status=status, reason=reason))

    def receive(self, result: Result | str) -> None:
        """Record that this task has seen a result. `accept` and `reconcile` imply it."""
        record = judging.find(self._recorder, result)
        judging.decide(self._recorder, record, lambda now: judging.delivery(now, self.id))
        self.refresh()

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
        record = judging.find(self._recorder, result)
        checks = _checks(checked, artifact_revision)

        def acceptance(now: Standing) -> list[Event]:
            judging.require_above(now, self.id)
            events = judging.delivery(now, self.id)
            if not judging.objection(record, now, as_partial=as_partial):
                events.append(ResultAccepted(**now.judged_by(self.id), as_partial=as_partial, **checks))
            return events

        decided = judging.decide(self._recorder, record, acceptance)
        self._take_up(decided.newest_revisions()[self.id])
        if refusal := judging.objection(record, decided, as_partial=as_partial):
            raise refusal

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
        record = judging.find(self._recorder, result)
        checks = _checks(checked, artifact_revision)

        def judgement(now: Standing) -> list[Event]:
            judging.require_above(now, self.id)
            against = now.judged_by(self.id) | {"revision": self._seen["id"]}
            reconciled = ResultReconciled(**against, verdict=verdict, author="agent", reason=reason, **checks)
            return [*judging.delivery(now, self.id), reconciled]

        judging.decide(self._recorder, record, judgement)

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        tracing.enter(self._trace)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, raised: BaseException | None, _: TracebackType | None
    ) -> None:
        _entered.set(_entered.get()[:-1])
        tracing.leave()
        self._end_if_running(raised)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(
        self, kind: type[BaseException] | None, raised: BaseException | None, _: TracebackType | None
    ) -> None:
        _entered.set(_entered.get()[:-1])
        tracing.leave()
        await asyncio.shield(asyncio.to_thread(self._end_if_running, raised))

    def _end_if_running(self, raised: BaseException | None) -> None:
        with self._recorder.log.snapshot() as log:
            if events_of(log, self.id, "task.revised", "task.ended")[-1].entry["kind"] == "task.ended":
                return
        if raised is None:
            self.end("completed")
        else:
            self.end("failed" if isinstance(raised, Exception) else "interrupted", describe(raised))

    def _call(self, spec: CallSpec) -> ToolCall:
        return ToolCall(self._recorder, self.id, lambda: self._seen["id"], spec)

    def _refuse_widening(self, agent: str, grant: Grant) -> None:
        ceiling = self._ceiling or Authority()
        if extra := [item for stated in grant if stated for item in stated.beyond(ceiling)]:
            raise AuthorityWidened(
                f"{agent} would get more than {self.agent} may hand on: {', '.join(dict.fromkeys(extra))}."
                " Narrow it, or pass allow_widening=True to record it as it is."
            )

    def _revisions(self, task: str) -> list[Record]:
        with self._recorder.log.snapshot() as log:
            return events_of(log, task, "task.revised")

    def _revision_numbered(self, number: int) -> str:
        revisions = self._revisions(self.id)
        if not 1 <= number <= len(revisions):
            raise InvalidEvent(f"revision: this task has revisions 1 to {len(revisions)}, not {number}")
        return str(revisions[number - 1].entry["id"])

    def _take_up(self, revision: str) -> None:
        self._seen = next(
            record.fields for record in self._revisions(self.id) if record.entry["id"] == revision
        )


def _checks(evidence: Iterable[Evidence] | None, artifact_revision: str | None) -> dict[str, Any]:
    return {"checked": None if evidence is None else tuple(evidence), "artifact_revision": artifact_revision}


# A child runs where its parent does, for the same person.
_INHERITED_SETTING = ("runtime", "conversation", "project", "branch", "commit", "person", "host")


def tool(
    name: str | None = None, *, effect: Effect = "unknown", connector: bool | None = None
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Decorate a tool that many tasks share. Each call is recorded in the innermost `with task:` block."""

    def open_call(spec: CallSpec) -> ToolCall:
        if not _entered.get():
            raise NotFound(f"{spec.tool} was called outside any `with task:` block, so it cannot be recorded")
        return _entered.get()[-1]._call(spec)

    if callable(name):
        raise TypeError("write @tool(), with parentheses")
    return lambda function: recording(function, CallSpec(name, None, effect, None, connector), open_call)
