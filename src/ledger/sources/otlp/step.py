"""The dialect-neutral form of one span, before anything is known of its ancestors."""

from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["agent", "workflow", "tool", "model", "a2a", "other"]


@dataclass
class Outline:
    """The summary of a span that other spans may need. It is kept for ever, so it holds no content."""

    span: str
    parent: str | None
    role: Role
    start: int
    end: int
    """Both in Unix microseconds, and 0 if unknown."""
    failed: bool = False
    heading: int | None = None
    """A checksum of the span's own name and status code, which no event repeats."""
    name: str | None = None
    """The agent's or the workflow's."""
    runtime: str | None = None
    service: str | None = None
    conversation: str | None = None
    is_turn: bool = True
    """False for one of several runs side by side, which is no turn of its conversation."""
    states_brief: bool = False
    states_answer: bool = False
    """Where an agent's span does not state these two, its model calls do."""
    is_graph: bool = False
    """A workflow over a list of messages. If a tool runs it, it is an agent."""
    may_be_handed_to: bool = False
    """In this dialect, the target of a handoff looks like any other agent."""
    handed_to: bool = False
    handed_from: str | None = None
    handoffs: list[str] = field(default_factory=list)
    """The agents that a model call hands over to, as slugs."""
    entered: str | None = None
    """The agent that the last handoff in a model call's input led to, as a slug."""
    cut: Literal["remote", "missing"] | None = None
    """Why the span does not wait for its parent."""
    task: str | None = None
    """The task that an agent's span was given."""
    gave_brief: bool = False
    emptied: bool = False
    """Its content was withheld or erased while it waited."""

    def place_below(self, parent: "Outline | None") -> None:
        if self.is_graph and parent and parent.role == "tool":
            self.role, self.states_brief, self.states_answer = "agent", True, True


@dataclass
class Step:
    """One span in neutral form: its outline, its other structure, and its content."""

    outline: Outline
    facts: dict[str, Any] = field(default_factory=dict)
    """The rest of its structure: names of tools and models, counts, and fixed words."""
    content: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.facts = {name: value for name, value in self.facts.items() if value is not None}
        self.content = {name: value for name, value in self.content.items() if value is not None}
