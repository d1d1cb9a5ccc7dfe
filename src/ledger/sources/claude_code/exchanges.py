"""One agent's side of what passed between agents. The other side is in another file."""

from dataclasses import dataclass, field

from ledger.sources.claude_code.messages import Instruction, Report
from ledger.sources.claude_code.task import Place
from ledger.sources.records import Record


@dataclass
class Request:
    """A call that spawns an agent or writes to one."""

    id: str
    place: Place
    arguments: Record
    tools_offered: tuple[str, ...] | None
    """The caller's, which a fork inherits."""
    agent: str | None = None
    """The agent that the call's result names."""
    in_background: bool | None = None
    prompt: str | None = None
    """As the call's result repeats it, after any hook."""

    @property
    def addressee(self) -> object:
        """None for a spawn. In 2.0, a follow-up is a spawn call with `resume`."""
        return self.arguments.get("to") or self.arguments.get("resume")


@dataclass(frozen=True)
class Received:
    record: str
    place: Place
    instruction: Instruction


@dataclass(frozen=True)
class Answer:
    result: str
    text: str


@dataclass(frozen=True)
class Seen:
    """A report that was part of a model call."""

    place: Place
    report: Report


@dataclass
class Exchanges:
    requests: dict[str, Request] = field(default_factory=dict)
    received: list[Received] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    unseen: list[Report] = field(default_factory=list)
    """Reports that wait for the next model call."""
    seen: list[Seen] = field(default_factory=list)

    def see_reports(self, place: Place) -> None:
        self.seen += [Seen(place, report) for report in self.unseen]
        self.unseen.clear()
