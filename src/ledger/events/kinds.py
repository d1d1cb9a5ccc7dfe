"""The events. Each holds only what its source settles for good; the rest is computed in SQL."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ledger.entry_fields import Author, Basis, Decider, Effect, Outcome, Status, Verdict
from ledger.events.administration import (
    BundleSealed,
    ContentErased,
    EntryConfirmed,
    FindingAcknowledged,
    FindingReopened,
    HoldPlaced,
    HoldReleased,
)
from ledger.events.event import (
    Event,
    InForce,
    OptionalAuthority,
    OptionalCount,
    OptionalFlag,
    OptionalName,
    OptionalReference,
    Reference,
)
from ledger.events.fields import Count, Json, Mixed, Name, Structure
from ledger.events.parts import Context, Contract, Definition, Envelope, Evidence, Restatement


class TaskStarted(Event):
    """An agent began a task."""

    kind: Annotated[Literal["task.started"], Structure] = "task.started"
    basis: Annotated[Basis | None, Structure] = None
    """With "inferred", the task has no record of its own: it is known only from another's."""
    agent: OptionalName = None
    role: OptionalName = None
    """The name of the definition that the agent was made from."""
    runtime: OptionalName = None
    runtime_version: OptionalName = None
    instrumentation: OptionalName = None
    """For a task that was read from spans, their instrumentation scope."""
    model: OptionalName = None
    parent: OptionalReference = None
    """Says that this is a child, even if the parent's `task.spawned` never arrives."""
    forked_from: OptionalReference = None
    """The task whose conversation this one continues. A fork is not a child."""
    source_id: OptionalName = None
    """The runtime's own id for the task."""
    conversation: OptionalName = None
    trace_id: Annotated[str | None, Field(pattern=r"^[0-9a-f]{32}$"), Structure] = None
    span_id: Annotated[str | None, Field(pattern=r"^[0-9a-f]{16}$"), Structure] = None
    authority: OptionalAuthority = None
    """What the agent is declared to be allowed."""
    delegable: OptionalAuthority = None
    """What it may hand on."""
    project: str | None = None
    branch: str | None = None
    commit: str | None = None
    person: Name | None = None
    host: Name | None = None


class TaskSpawned(Event):
    """A parent delegated. A refused spawn is only a tool call."""

    kind: Annotated[Literal["task.spawned"], Structure] = "task.spawned"
    child: Reference
    agent: OptionalName = None
    role: OptionalName = None
    parent_revision: OptionalReference = None
    """The parent's `task.revised` that it acted under. By default, the one in force at `call`, or here."""
    call: OptionalReference = None
    """The parent's `tool.called` that made the child."""
    via: Annotated[Literal["call", "handoff", "graph_edge"], Structure] = "call"
    background: OptionalFlag = None
    review: OptionalFlag = None
    """Whether the child is to give an independent review."""
    context: Annotated[Context | None, Mixed] = None
    authority: OptionalAuthority = None
    """What the child is declared to be allowed."""
    delegable: OptionalAuthority = None
    """What the child may hand on."""
    purpose: str | None = None
    acceptance: str | None = None
    """The criterion by which the parent will judge the result."""
    contract: Annotated[Contract | None, Mixed] = None
    restatement: Restatement | None = None


class TaskDescribed(Event):
    """Facts about a task that became known later, or changed."""

    kind: Annotated[Literal["task.described"], Structure] = "task.described"
    basis: Annotated[Basis, Structure] = "declared"
    after_the_fact: Annotated[bool, Structure] = False
    """Read from a file that may have changed since the task ran."""
    title: str | None = None
    """What the runtime or its user calls the session."""
    model: OptionalName = None
    permission_mode: OptionalName = None
    """The runtime's own name for how it checks calls from here on, such as "plan"."""
    definition: Definition | None = None
    context: Annotated[Context | None, Mixed] = None
    authority: OptionalAuthority = None
    """What the agent is declared to be allowed."""
    effective: OptionalAuthority = None
    """What the runtime really allowed."""
    delegable: OptionalAuthority = None
    """What the agent may hand on."""


class TaskRevised(Event):
    """A task was sent instructions: its first, or later ones."""

    kind: Annotated[Literal["task.revised"], Structure] = "task.revised"
    instructions: str | None = None
    instructions_state: Annotated[Literal["readable", "opaque", "not_captured"], Structure] = "readable"
    """With "opaque", `instructions` may hold the runtime's ciphertext."""
    author: Annotated[Author | None, Structure] = None
    sender: OptionalReference = None
    """The task that sent them, if it is not the parent. The parent's last word then still stands."""
    parent_revision: OptionalReference = None
    """The parent's `task.revised` that these were sent under. By default, the one in force at `call`;
    for a child's first instructions, the spawn's."""
    call: OptionalReference = None
    """The parent's event that carried them, such as a `tool.called`."""
    label: str | None = None
    """The application's own name for this revision."""

    @model_validator(mode="after")
    def _has_readable_text(self) -> Self:
        if self.instructions is None and self.instructions_state == "readable":
            raise ValueError('give "instructions", or set "instructions_state" to "not_captured"')
        return self


class TaskHandedOver(Event):
    """The task's writer lets one more token continue it."""

    kind: Annotated[Literal["task.handed_over"], Structure] = "task.handed_over"


class TaskRewound(Event):
    """The runtime dropped part of the task's history. What was recorded stays."""

    kind: Annotated[Literal["task.rewound"], Structure] = "task.rewound"
    cause: Annotated[Literal["rewind", "compaction"], Structure] = "rewind"
    records_lost: Annotated[bool, Structure] = True
    """False if only the model forgot, and the source's log still has everything."""


class TaskEnded(Event):
    """The task stopped. A later revision reopens it."""

    kind: Annotated[Literal["task.ended"], Structure] = "task.ended"
    status: Annotated[Status, Structure]
    reason: str | None = None


class ToolCalled(Event):
    """The agent called a tool."""

    kind: Annotated[Literal["tool.called"], Structure] = "tool.called"
    tool: Annotated[Name, Structure]
    effect: Annotated[Effect, Structure] = "unknown"
    revision: OptionalReference = None
    """The `task.revised` that the agent acted under. By default, the one in force here."""
    within: OptionalReference = None
    """The `tool.called` whose program made this call."""
    connector: OptionalFlag = None
    """Whether the tool comes from an MCP server, a connector or a plugin."""
    arguments: Json = None
    targets: tuple[str, ...] | None = None
    """The files or addresses that the call acts on."""


class ToolReturned(Event):
    """A tool call ended. A call to a tool that was not granted is "denied"."""

    kind: Annotated[Literal["tool.returned"], Structure] = "tool.returned"
    call: Reference
    outcome: Annotated[Outcome | None, Structure]
    """Null if the source gives the output but does not say how the call went."""
    decided_by: Annotated[Decider | None, Structure] = None
    """Who approved or denied the call."""
    output: Json = None
    output_evidence: Evidence | None = None
    """Stands in for an output that went to the evidence store."""
    error: str | None = None


class EvidenceKept(Event):
    """The task put content into the ledger's evidence store."""

    kind: Annotated[Literal["evidence.kept"], Structure] = "evidence.kept"
    evidence: Evidence


class UsageRecorded(Event):
    """Tokens used."""

    kind: Annotated[Literal["usage.recorded"], Structure] = "usage.recorded"
    cumulative: Annotated[bool, Structure] = False
    """True for the task's running total, of which the latest counts. Other records add up."""
    model: OptionalName = None
    input_tokens: OptionalCount = None
    """All input, cached or not."""
    output_tokens: OptionalCount = None
    cached_tokens: OptionalCount = None
    """The part of the input that was read from a cache."""
    cache_write_tokens: OptionalCount = None
    """The part of the input that was written to a cache."""
    cache_write_1h_tokens: OptionalCount = None
    """The part of those writes that is kept for an hour, which costs more."""


class ResultReturned(Event):
    """The agent answered. A failure without an answer is only a `task.ended`."""

    kind: Annotated[Literal["result.returned"], Structure] = "result.returned"
    text: str | None = None
    envelope: Envelope | None = None
    complete: Annotated[bool | None, Structure] = True
    revision: OptionalReference = None
    """The newest `task.revised` that really reached the agent. By default, the one in force here."""
    delivery_tracked: Annotated[bool, Structure] = True
    """False if the source cannot say whether the result was delivered."""


class ResultDelivered(Event):
    """The recipient, which is this event's task, saw a result."""

    kind: Annotated[Literal["result.delivered"], Structure] = "result.delivered"
    result: Reference
    revision: OptionalReference = None
    """The recipient's newest `task.revised` at that moment. By default, the one in force here."""
    in_force: InForce = None
    """The newest `task.revised` of other tasks in the chain, by task, where the writer observed it."""
    basis: Annotated[Basis | None, Structure] = None
    """Is "inferred" if the source only suggests the delivery."""


class _Judgement(Event):
    """The fields that a verdict and an acceptance share."""

    result: Reference
    revision: OptionalReference = None
    """The `task.revised` of this task that the result was judged against. By default, the one in force."""
    in_force: InForce = None
    """The same for other tasks in the chain, by task."""
    checked: tuple[Evidence, ...] | None = None
    """The evidence that was looked at."""
    artifact_revision: str | None = None
    """The version of the artifact that was validated."""


class ResultReconciled(_Judgement):
    """A verdict on a result, in the recipient's task. It covers only the revisions that it names."""

    kind: Annotated[Literal["result.reconciled"], Structure] = "result.reconciled"
    verdict: Annotated[Verdict, Structure]
    author: Annotated[Literal["human", "agent"] | None, Structure] = None
    person: Name | None = None
    reason: str | None = None


class ResultAccepted(_Judgement):
    """The recipient, which is this event's task, took a result into its own work."""

    kind: Annotated[Literal["result.accepted"], Structure] = "result.accepted"
    as_partial: Annotated[bool, Structure] = False


class RevisionWithdrawn(Event):
    """Somebody found that instructions of this task were wrong. An audit then finds what rests on them."""

    kind: Annotated[Literal["revision.withdrawn"], Structure] = "revision.withdrawn"
    revision: Reference
    """The `task.revised` that was wrong."""
    reason: str
    person: Name | None = None


class SourceChanged(Event):
    """A source record differs from its earlier import, which stays as it was."""

    kind: Annotated[Literal["source.changed"], Structure] = "source.changed"
    event: Reference
    change: Annotated[Literal["edited", "removed"], Structure] = "edited"
    found: Json = None
    """What the source says now."""


class SourceDamaged(Event):
    """A record in this task's log could not be read, so something may be missing."""

    kind: Annotated[Literal["source.damaged"], Structure] = "source.damaged"
    affects_lateness: OptionalFlag = None
    """Whether it may be an instruction, a spawn or a delivery. Without `order`, anywhere in the task."""
    reason: str | None = None


class SourceReread(Event):
    """A later edition of a reader has read this task's log again, and corrects the record."""

    kind: Annotated[Literal["source.reread"], Structure] = "source.reread"


class EventsDropped(Event):
    """A recorder had to drop events."""

    kind: Annotated[Literal["events.dropped"], Structure] = "events.dropped"
    count: Annotated[Count, Structure]
    revisions: OptionalCount = None
    """How many of them were later instructions. A result below this task then needs a verdict."""
    reason: str | None = None


class EventRetracted(Event):
    """An event of this task is taken back. It stays in the log, and queries leave it out.

    With an `edition`, only what earlier editions read is taken back.
    """

    kind: Annotated[Literal["event.retracted"], Structure] = "event.retracted"
    event: Reference
    reason: str


AnyEvent = Annotated[
    TaskStarted
    | TaskSpawned
    | TaskDescribed
    | TaskRevised
    | TaskHandedOver
    | TaskRewound
    | TaskEnded
    | ToolCalled
    | ToolReturned
    | UsageRecorded
    | ResultReturned
    | ResultDelivered
    | ResultReconciled
    | ResultAccepted
    | RevisionWithdrawn
    | FindingAcknowledged
    | FindingReopened
    | EntryConfirmed
    | HoldPlaced
    | HoldReleased
    | SourceChanged
    | SourceDamaged
    | SourceReread
    | EventsDropped
    | EventRetracted,
    Field(discriminator="kind"),
]


# These state what the ledger itself did, so no writer may send them.
OWN_EVENTS = (EvidenceKept, ContentErased, BundleSealed)
