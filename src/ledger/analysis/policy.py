"""What an audit holds the log to: `policy.toml` in the ledger's folder, or a file of the user's choice."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, ValidationInfo

from ledger.configuration.files import read_toml
from ledger.events.fields import Count, Model

Severity = Literal["info", "low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

_CONTINUATIONS = (
    *("ok", "okay", "k", "yes", "y", "yep", "yeah", "sure", "please", "thanks", "thank you", "lgtm"),
    *("continue", "go", "go on", "go ahead", "carry on", "keep going", "proceed", "do it"),
    *("good", "great", "fine", "sounds good", "looks good", "👍"),
)
# Not the question mark: "ok?" asks something.
_FILLER = r"[ \t\r\n.,;:!…]"


class Limits(Model):
    """Rules read these from the one-row table `limits`. None leaves the rule's own default."""

    subagents: Count | None = None
    """Children of one task, in total."""
    concurrent_subagents: Count | None = None
    depth: Count | None = None
    """Levels of delegation below a top task. 0 forbids delegation."""
    result_bytes: Count | None = None
    """For a child's result whose contract names no budget."""
    evidence_stores: tuple[str, ...] = ()
    """How the URIs of approved stores begin. The ledger's own is always approved."""


def _beside_the_policy(file: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."), os.path.expanduser(file))  # noqa: PTH111


class RuleSettings(Model):
    enabled: bool = True
    severity: Severity | None = None
    sql: str | None = None
    file: Annotated[Path, AfterValidator(_beside_the_policy)] | None = None
    meaning: str | None = None
    advice: str | None = None


class Policy(Model):
    continuations: tuple[str, ...] = _CONTINUATIONS
    limits: Limits = Limits()
    rules: dict[Annotated[str, Field(pattern=r"^[\w-]{1,64}$")], RuleSettings] = Field(default_factory=dict)

    @classmethod
    def load(cls, home: Path, file: Path | None = None) -> "Policy":
        usual = home / "policy.toml"
        return read_toml(cls, file or usual) if file or os.path.lexists(usual) else cls()

    @property
    def continuation_pattern(self) -> str:
        """Matches a lower-case message that changes nothing. Python and DuckDB read it alike."""
        phrases = "|".join(re.escape(phrase.lower().strip()) for phrase in self.continuations)
        return f"{_FILLER}*(?:{phrases})(?:{_FILLER}+(?:{phrases})){{0,4}}{_FILLER}*"

    def is_substantive(self, instructions: str | None) -> bool:
        """Whether a message may change the work. One that cannot be read may."""
        return instructions is None or not re.fullmatch(self.continuation_pattern, instructions.lower())
