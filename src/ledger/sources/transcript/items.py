"""The items that parsers yield: what happens in a transcript, in terms that fit every runtime.

Agents are named by their task's id, or by an alias that `Started` or `Delegated` gives. Records are named by
the runtime's own ids, from which the assembler derives the events' ids.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self

from ledger.entry_fields import Author, Decider
from ledger.events import Authority, Context, Outcome, Status
from ledger.sources.reader import Diagnostic

FRESH_IN_THE_SAME_PROCESS = Context(
    choice="fresh", basis="inferred", conversation_copied=False, files_shared=True, credentials_inherited=True
)


@dataclass(frozen=True, slots=True)
class Place:
    """The location of a record: on disk, in time, and in its task's order."""

    path: Path
    line: int | None = None
    time: datetime | None = None
    order: tuple[int, ...] = (0,)
    step: int | None = None
    """The event's place among those of its record, if not the usual one for its kind."""

    def then(self, *steps: int) -> Self:
        """A place after this one, and before the next record's."""
        return replace(self, order=(*self.order, *steps))

    def steps(self) -> Iterator[Self]:
        """Places for the items of this record, in the order in which they are asked for."""
        return map(self.then, count(1))

    def at(self, time: datetime | None) -> Self:
        return replace(self, time=time)


@dataclass(slots=True)
class Item:
    """The base class of all items: one thing that a record says."""

    record: str
    """The runtime's id for it. The same id in a later import means the same event."""
    place: Place
    fingerprinted: object = None
    """The values that the runtime never changes afterwards. Their hash is the event's fingerprint."""
    layout: str | None = field(default=None, kw_only=True)
    """The name of the runtime's rewrite of the log, if any. Fingerprints of two layouts are not compared."""


@dataclass(slots=True, kw_only=True)
class Started(Item):
    """A session starts."""

    facts: Mapping[str, Any]
    """Fields of `task.started`."""
    parent: str | None = None
    awaits_spawn: bool = False
    """Whether to wait for the spawn, which knows the parent and the names better than this log does."""
    call: str | None = None
    """The parent's call that made this child, if the child's own files say."""
    aliases: tuple[str, ...] = ()
    spawn_facts: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `task.spawned` that only the child's files have."""
    context_facts: Mapping[str, Any] = field(default_factory=dict)
    """The same for the spawn's context."""
    lacks_brief: bool = False
    """Whether the child's log begins with a reply, so that only the parent's has its instructions."""
    housekeeping: str | None = None
    """Why it seems to be the runtime's own work, such as a warm-up. Skipped unless spawned or using tools."""
    parent_is_script: bool = False
    """Whether its parent is a script, which has each answer as soon as it is returned."""
    define: "Callable[[str], Iterator[Described | Diagnostic]] | None" = None
    """Looks for the file of the agent's role."""


@dataclass(slots=True, kw_only=True)
class Described(Item):
    """Facts about the task become known, or change."""

    facts: Mapping[str, Any]
    """Fields of `task.described`."""
    named_after: object = None
    """Where `record` alone does not tell it from others, the values that do."""


@dataclass(slots=True, kw_only=True)
class Moved(Item):
    """The agent works in this folder from here on."""

    folder: str


@dataclass(slots=True, kw_only=True)
class Instructed(Item):
    """The agent receives instructions, from the human or from another agent."""

    text: str | None
    author: Author | None
    opaque: bool = False
    via: Literal["spawn", "message", "unknown"] | None = None
    """How an agent sent it, if the assembler is to find the call. With "unknown", there may be none."""
    sender: str | None = None
    """The agent that sent it, if known."""
    call: str | None = None
    """The parent's call that carried it, if the log says."""
    sent_under: str | None = None
    """The parent's instruction in force at that call, if the log says."""


@dataclass(slots=True, kw_only=True)
class ModelCalled(Item):
    """The model is called with everything that came before."""

    under: str | None = None
    """The newest instruction among that, if not simply the last one before."""


@dataclass(slots=True, kw_only=True)
class Called(Item):
    """The agent calls a tool."""

    tool: str
    arguments: Any
    targets: tuple[str, ...] | None = None
    """By default, what the runtime's `target_arguments` name."""
    within: str | None = None
    """The call whose program made this one."""
    under: str | None = None
    """The instruction that the agent acted under, if not simply the last one before."""


@dataclass(slots=True, kw_only=True)
class Returned(Item):
    """A call ends."""

    call: str
    outcome: Outcome | None
    decided_by: Decider | None = None
    output: Any = None
    error: str | None = None


@dataclass(slots=True, kw_only=True)
class Delegated(Item):
    """The agent asks for a child. A later item for the same call takes this one's place.

    With an empty `record`, the spawn's id rests on the child's.
    """

    call: str | None
    child: str | None = None
    """If the log does not name it, it is found by its own files, an alias, `brief` or `answer`."""
    placeholder_task: str | None = None
    """The id of the placeholder for a child that the log does not name, if no transcript turns up."""
    source_id: str | None = None
    aliases: tuple[str, ...] = ()
    role: str | None = None
    brief: str | None = None
    received_brief: str | None = None
    """As the child got it, if the parent's log repeats that."""
    answer: str | None = None
    context: Context | None = None
    inherited_tools: Authority | None = None
    """What the child has if it inherits its context."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of `task.spawned`."""
    under: str | None = None
    pending: bool = False
    """Whether the call's result, which may say more, is still to come."""
    stopped: "TurnEnded | None" = None
    """How the child was stopped before it answered, if its own log will not say."""
    log: Literal["beside", "apart", "never"] = "beside"
    """Whether the child's transcript belongs to this reading, is read by itself, or is never written."""


@dataclass(slots=True, kw_only=True)
class Sent(Item):
    """The call `record` sends a message to another agent. A later item for that call replaces this one."""

    to: str | None
    """None until the runtime says who got it."""
    text: str
    failed: bool = False


@dataclass(slots=True, kw_only=True)
class Reported(Item):
    """The agent receives a report that a child's turn has ended, usually with the answer."""

    child: str
    text: str | None
    """The answer as it was passed on, perhaps cut or wrapped."""
    status: Status = "completed"
    answer: str | None = None
    """The record of the child's answer, if the log says. The delivery's id then rests on this item's."""
    verbatim: bool = True
    """False if the runtime rewords the answer, so that only its time can identify it."""
    once: bool = False
    """Whether this channel brings each answer only once, so that the same text again is another answer."""
    certain: bool = True
    """False if the text need not be an answer at all."""
    arrives: Literal["with the next model call", "at once", "never"] = "with the next model call"
    """It arrives at once if the human asked for it and is shown it, and never if it was only logged."""
    rank: tuple[int, ...] = ()
    """Its place among the reports that one model call brings."""


@dataclass(slots=True, kw_only=True)
class Answered(Item):
    """The agent answers."""

    text: str
    complete: bool | None = True
    under: str | None = None
    delivery_tracked: bool = True
    holds: Literal["now", "if last", "if reported"] = "now"
    """When it counts as an answer. "if last": once it is reported or the log is idle, unless more follows."""


@dataclass(slots=True, kw_only=True)
class TurnEnded(Item):
    """The agent's turn ends."""

    status: Status
    reason: str | None = None


@dataclass(slots=True, kw_only=True)
class Rewound(Item):
    """The runtime drops part of the history."""

    cause: Literal["rewind", "compaction"] = "rewind"
    records_lost: bool = True


@dataclass(slots=True, kw_only=True)
class Forgotten(Item):
    """The reports so far may no longer reach the next model call."""


@dataclass(slots=True, kw_only=True)
class Misread(Item):
    """An earlier edition of the reader wrongly made events of these kinds from the record.

    Only a runtime that rewrites its logs needs this: there, a vanished event is not proof of a mistake.
    """

    kinds: tuple[str, ...]


@dataclass(slots=True, kw_only=True)
class TokensUsed(Item):
    """The token counts of a model call or a turn."""

    facts: Mapping[str, Any]
    """Fields of `usage.recorded`."""
    final: bool = True
    """False while a later item with the same record may give a higher count."""
    former_record: str | None = None
    """The record under which an earlier import may have it."""


@dataclass(slots=True, kw_only=True)
class NotUnderstood(Item):
    """An unreadable or unknown record that could have been an instruction, a spawn or a delivery."""

    reason: str
    anywhere: bool = False
    """Whether even its place in the task's order is unknown."""


@dataclass(slots=True)
class Relayed:
    """An item of another agent's, which this transcript repeats."""

    task: str
    item: Item
    only_source: bool = False
    """Whether the other's own transcript never has it. Otherwise it counts only if that one is missing."""


Items = Iterator[Item | Relayed | Diagnostic]


def questions_and_answers(pairs: Iterable[tuple[object, object]]) -> str:
    """The human's answers as an instruction. Without its question, a "Yes" would read as changing nothing."""
    return "\n".join(f"{question} → {answer}" for question, answer in pairs)


class LazyStart:
    """Puts a session's start before its first item, so that a session without any is no task."""

    def __init__(self, begin: Callable[[], Items]) -> None:
        self._begin = begin
        self.has_started = False

    def now(self) -> Items:
        if not self.has_started:
            self.has_started = True
            yield from self._begin()

    def before(self, items: Items) -> Items:
        for item in items:
            if isinstance(item, Item):
                yield from self.now()
            yield item


class CallIds:
    """Makes call ids unique, since a model may use one id more than once."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def __contains__(self, given: str) -> bool:
        return given in self._uses

    def __len__(self) -> int:
        return len(self._uses)

    def next(self, given: str) -> str:
        self._uses[given] += 1
        return given if self._uses[given] == 1 else f"{given} #{self._uses[given]}"
