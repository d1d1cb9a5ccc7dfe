"""The values that events carry: a context choice, a contract, an envelope and its evidence."""

from typing import Annotated, Literal

from pydantic import Field

from ledger.entry_fields import Basis
from ledger.events.fields import Count, Model, Structure


class Context(Model):
    """What a child starts with. "Fork" proves no isolation, so the three facts are stated apart."""

    choice: Annotated[Literal["fresh", "inherited", "unknown"], Structure]
    basis: Annotated[Basis, Structure] = "declared"
    conversation_copied: Annotated[bool | None, Structure] = None
    files_shared: Annotated[bool | None, Structure] = None
    credentials_inherited: Annotated[bool | None, Structure] = None
    sensitive: Annotated[bool | None, Structure] = None
    """Whether the parent's history holds something that a child should not see."""
    includes_proposed_answer: Annotated[bool | None, Structure] = None
    """Whether the child is shown the parent's own answer, which spoils an independent review."""
    documents: tuple[str, ...] | None = None
    """The documents selected for the child."""


class Restatement(Model):
    """What a parent says again to a child that inherits its history."""

    goal: str
    superseded: tuple[str, ...] = ()
    """Assumptions in the history that no longer hold."""
    allowed_actions: tuple[str, ...] = ()


class Contract(Model):
    """The bounds that a result is given before the work starts."""

    format: str | None = None
    max_bytes: Annotated[Count | None, Structure] = None


class Definition(Model):
    """An agent's definition. Its tools and permissions are stated as an authority beside it."""

    description: str | None = None
    instructions: str | None = None
    model: str | None = None
    """The model that it asks for. None means the parent's."""
    path: str | None = None
    """The file that it was read from."""


class Evidence(Model):
    """A reference to long output, which stays out of the envelope."""

    digest: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
    locator: str | None = None
    """Where the decisive passage is, such as "lines 40-52"."""
    name: str | None = None
    size: Count | None = None
    """In bytes."""
    uri: str | None = None
    """Where the content is, if not in this ledger's evidence store."""

    def at(self, locator: str) -> "Evidence":
        """Cite a passage of the same content."""
        return self.model_validate(dict(self) | {"locator": locator})


class Envelope(Model):
    """A bounded result."""

    assessment: str
    findings: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    artifact_revision: str | None = None
    """The version of the thing that was examined or produced, such as a commit."""
    checks: tuple[str, ...] = ()
    open_questions: tuple[str, ...] = ()
    revision: Count | str | None = None
    """The parent's revision that the agent itself says it worked under: a number or a label."""


class Source(Model):
    """Where an imported event was read."""

    path: str
    line: Count | None = None
    fingerprint: str | None = None
    """A hash of what the source settled. If a later import finds another, the source was edited."""
