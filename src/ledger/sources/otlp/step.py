"""The dialect-neutral form of one span, before anything is known of its ancestors."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ledger.entry_fields import FIRST_EDITION, Author

EDITION = 3
"""The edition of the span reader. See docs/reference/corrections.md."""

Role = Literal["agent", "workflow", "tool", "model", "detail", "a2a", "other"]
"""A "detail" says more about its parent: the log records of a model call, or how a tool call ended."""

WORKING_ROLES = ("agent", "tool", "model")
TOKENS = {"input_tokens": "i", "output_tokens": "o", "cached_tokens": "c", "cache_write_tokens": "w"}
"""The counts of a model call, each with its letter in a stored outline."""
CLOCK_STEP = 1000
"""By how many microseconds a clock may be off that counts whole milliseconds, as JavaScript's does."""
ANY_AGENT = "*"
"""The target of a handoff that does not name one."""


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
    """A checksum of the span's name and status code, which no event repeats. None if it has a secret."""
    name: str | None = None
    """The agent's or the workflow's. For a tool, that of the agent which it starts."""
    runtime: str | None = None
    scope: str | None = None
    service: str | None = None
    conversation: str | None = None

    # What the span states itself. Where it does not, the spans below it may.
    states_brief: bool = False
    states_answer: bool = False
    """For a model call: it shows the reply, be that an answer or tool calls."""
    states_context: bool = False
    states_tokens: str = ""
    """The letter of each of `TOKENS` that it has."""
    may_answer: bool = False
    """A model call whose reply is not shown, but which ended as an answer would."""

    is_turn: bool = True
    """False for one of several runs side by side, which is no turn of its conversation."""
    author: Author | None = "human"
    """Who instructed it, if it turns out to be a top agent."""
    continues: bool = False
    """A turn that began without new instructions."""
    is_graph: bool = False
    """A workflow over a list of messages. If a tool runs it, it is an agent."""
    returns_to_caller: bool = False
    """An agent whose answer goes to the agent above it, although no tool's span lies between."""
    actor: str | None = None
    """The id of the agent that made this call, where agents have no span of their own."""

    may_be_handed_to: bool = False
    """In this dialect, only model calls show a handoff, so the agent waits for one of its own."""
    handed_to: bool = False
    handed_from: str | None = None
    handoffs: list[str] = field(default_factory=list)
    """The agents that a call hands over to, as slugs."""
    entered: str | None = None
    """The agent that the last handoff in a model call's input led to, as a slug."""

    recorded_task: str | None = None
    recorded_revision: str | None = None
    """The recorder's task in which the span began, and its revision then."""
    is_recorded: bool = False
    """An agent that is the one of that task, and not a child of it."""
    recorded_call: str | None = None
    """The id under which the recorder has this tool call."""

    # What became of the span in the ledger.
    edition: int = FIRST_EDITION
    reread: bool = False
    """An earlier edition read it first."""
    cut: Literal["remote", "missing"] | None = None
    """Why the span does not wait for its parent."""
    task: str | None = None
    """The task that an agent's span was given."""
    moved: bool = False
    """It turned out to be a handoff's target after its events were stored."""
    gave_brief: bool = False
    brief_key: str | None = None
    """What sets the id of that brief apart, if the run had another before."""
    emptied: bool = False
    """Its content was withheld or erased while it waited."""

    def ended_before(self, microseconds: int) -> bool:
        """Whether it certainly did, even by a coarse clock."""
        return self.end + (0 if self.start % CLOCK_STEP else CLOCK_STEP) < microseconds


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

    @property
    def is_logged(self) -> bool:
        """Whether it stands for log records."""
        return self.outline.role == "detail" and "outcome" not in self.facts

    def summarise(self) -> None:
        """Note in the outline what the span states."""
        outline, facts = self.outline, self.facts
        if outline.role in ("model", "detail"):
            outline.states_brief = "brief" in self.content
            outline.states_answer = "answer" in self.content or "calls_tools" in facts
            outline.states_tokens = "".join(letter for name, letter in TOKENS.items() if name in facts)
            outline.may_answer = "answers" in facts and not outline.states_answer
        else:
            outline.states_context = not facts.keys().isdisjoint(("context", "context.choice", "history"))
