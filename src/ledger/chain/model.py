"""The dataclasses of a trace. Every `position` is an entry of the log, and None means unknown."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any

from pydantic import WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from ledger.chain.summary import Identity, InstructionsState
from ledger.events import (
    Authority,
    Basis,
    Context,
    Contract,
    Definition,
    Effect,
    Envelope,
    Evidence,
    Outcome,
    Restatement,
    Verdict,
)

_AS_NUMBERS = WithJsonSchema({"type": "array", "items": {"type": "integer"}})


@dataclass(frozen=True, kw_only=True)
class Withdrawal:
    """Somebody's statement that a revision was wrong."""

    person: str | None
    reason: str | None
    time: datetime | None
    position: int


@dataclass(frozen=True, kw_only=True)
class Revision:
    """One version of a task's instructions."""

    id: str
    number: int
    instructions: str | None
    instructions_state: InstructionsState
    substantive: bool
    """False for a mere "ok", "thanks" or "is it done yet?"."""
    parent_revision: int | None
    author: str | None
    label: str | None
    time: datetime | None
    position: int
    withdrawn: Withdrawal | None


@dataclass(frozen=True, kw_only=True)
class Call:
    """A tool call with its outcome."""

    id: str
    tool: str
    effect: Effect
    connector: bool | None
    outcome: Outcome | None
    decided_by: str | None
    revision: int | None
    within: str | None
    targets: tuple[str, ...] | None
    arguments: Any
    output: Any
    output_evidence: Evidence | None
    error: str | None
    withheld: bool
    """Whether only the structure of the call, or of its return, was recorded."""
    arguments_erased: bool
    output_erased: bool
    time: datetime | None
    position: int
    returned_position: int | None


@dataclass(frozen=True, kw_only=True)
class Link:
    """One task in a result's chain."""

    task: str
    agent: str | None
    revision: int | None
    """What the result was produced under."""
    in_force: int | None
    """What was in force when it arrived, or is now if it has not."""
    instructions: str | None
    instructions_state: InstructionsState | None
    label: str | None
    position: int | None
    withdrawn: Withdrawal | None
    """Of the revision that the result was produced under."""
    late: bool | None
    late_basis: Basis
    since: Annotated[tuple[Revision, ...], _AS_NUMBERS]
    """What was said in between. If `in_force` is unknown, what may have been."""
    has_gap: bool
    """Whether more may have been said in between, which was dropped or not understood."""

    def _as_json(self) -> dict[str, Any]:
        """In full, many results would each repeat many revisions."""
        return vars(self) | {"since": [revision.number for revision in self.since]}


@dataclass(frozen=True, kw_only=True)
class Reconciliation:
    """A verdict on a result, with who gave it and why."""

    verdict: Verdict
    reason: str | None
    author: str | None
    person: str | None
    """As its writer states it."""
    authenticated: bool
    """Whether it came with a token that may review."""
    reviewer: str | None
    """The name of that token."""
    revision: int | None
    """The revision that it was given against."""
    outdated: bool
    """Whether the result arrived under a later revision than the verdict covers."""
    time: datetime | None
    position: int


@dataclass(frozen=True, kw_only=True)
class Answer:
    """A task's result: its content, its delivery, and the instructions that it was produced under."""

    result: str
    position: int
    time: datetime | None
    text: str | None
    envelope: Envelope | None
    erased: bool
    complete: bool | None
    delivered: bool | None
    recipient: str | None
    delivered_position: int | None
    late: bool | None
    late_basis: Basis
    verdict: Verdict | None
    reconciliation: Reconciliation | None
    disregarded_verdict: Reconciliation | None
    """The latest verdict that does not count, because the policy requires a person's."""
    accepted_position: int | None
    chain: tuple[Link, ...]
    """From the result's own task to the top."""
    needs_verdict: bool
    """Whether it is known to be late for more than an "ok", and no verdict covers that."""


@dataclass(frozen=True, kw_only=True)
class Spawn:
    """The terms on which a parent delegated a task."""

    position: int
    parent_revision: int | None
    via: str
    background: bool | None
    review: bool | None
    purpose: str | None
    acceptance: str | None
    contract: Contract | None
    restatement: Restatement | None
    withheld: bool
    """Whether it had terms of which only the structure was recorded."""


@dataclass(frozen=True, kw_only=True)
class Boundaries:
    """A task's declared, effective and delegable authority. An unstated one has the basis "unknown"."""

    declared: Authority
    effective: Authority
    delegable: Authority
    declared_position: int | None
    effective_position: int | None
    delegable_position: int | None
    declared_after_the_fact: bool


@dataclass(frozen=True, kw_only=True)
class Correction:
    """An entry that an earlier edition of a reader got wrong. It stays in the log."""

    kind: str
    position: int
    corrected_position: int | None
    """The entry that takes its place, if there is one."""
    edition: int


@dataclass(frozen=True, kw_only=True)
class Moment:
    """The time of a revision, spawn, call, result, delivery or end, by the source's clock."""

    position: int
    time: datetime | None


@dataclass(frozen=True, kw_only=True)
class Ancestor:
    """A task above the traced one, as far as the task view shows it."""

    task: str
    agent: str | None
    spawn_position: int | None
    authority: Boundaries
    moments: tuple[Moment, ...]
    """Its revisions, and the spawn and the deliveries that concern the traced task."""


@dataclass(frozen=True, kw_only=True)
class Trace(Identity):
    """A task with all that it was told, did and answered, and the same for each task below it."""

    position: int | None
    model: str | None
    conversation: str | None
    forked_from: str | None
    branch: str | None
    commit: str | None
    host: str | None
    end_reason: str | None
    end_position: int | None
    spawn: Spawn | None
    definition: Definition | None
    definition_after_the_fact: bool | None
    """Whether it was read from a file that may have changed since the task ran."""
    context: Context
    context_position: int | None
    authority: Boundaries
    revisions: tuple[Revision, ...]
    revisions_above: dict[str, tuple[Revision, ...]]
    """The revisions of each task above. Only the task that was asked for has them."""
    _ancestors: SkipJsonSchema[tuple[Ancestor, ...]] = field(compare=False, repr=False)
    """For the task view, from the parent to the top. A bundle knows less of them than its ledger."""
    _moments: SkipJsonSchema[tuple[Moment, ...]] = field(repr=False)
    """For the task view, in the task's own order, which neither positions nor times need follow."""
    tool_calls: tuple[Call, ...]
    results: tuple[Answer, ...]
    corrected_by: int | None
    """The edition of its reader that last corrected its record, by adding to it or retracting from it."""
    corrections: tuple[Correction, ...]
    warnings: tuple[str, ...]
    """What makes this task's record less than whole."""
    children: tuple["Trace", ...] = field(repr=False)

    def walk(self) -> list[tuple[int, "Trace"]]:
        """This task and all below it, each with its depth and before its children."""
        found, waiting = [], [(0, self)]
        while waiting:
            found.append(waiting.pop())
            depth, task = found[-1]
            waiting.extend((depth + 1, child) for child in reversed(task.children))
        return found
