"""The audit policy: `policy.toml` in the ledger's folder, or a file of the user's choice."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from ledger.config.chatter import Chatter, default_chatter
from ledger.config.files import parse_toml, read_toml
from ledger.entry_fields import Effect
from ledger.events.fields import Count, Model

Severity = Literal["info", "low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

# Not the question mark: "ok?" asks something.
_FILLER = r"[ \t\r\n.,;:!…]"


class Limits(Model):
    """The policy's limits, which rules read from the table `limits`. None leaves the rule's default."""

    subagents: Count | None = None
    """Children of one task, in total."""
    concurrent_subagents: Count | None = None
    depth: Count | None = None
    """Levels of delegation below a top task. 0 forbids delegation."""
    result_bytes: Count | None = None
    """For a child's result whose contract names no budget."""
    evidence_stores: tuple[str, ...] = ()
    """How the URIs of approved stores begin. The ledger's own is always approved."""


def _in_lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


class ToolSettings(Model):
    """What a policy says of a tool. It holds for the calls whose record does not say."""

    effect: Annotated[Effect | None, BeforeValidator(_in_lower_case)] = None
    targets: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    """The arguments that name the files or addresses that a call acts on."""


def _beside_the_policy(file: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."), os.path.expanduser(file))  # noqa: PTH111


class RuleSettings(Model):
    """A policy's changes to a built-in rule, or its definition of a new one."""

    enabled: bool = True
    severity: Annotated[Severity | None, BeforeValidator(_in_lower_case)] = None
    sql: str | None = None
    file: Annotated[Path, AfterValidator(_beside_the_policy)] | None = None
    meaning: str | None = None
    advice: str | None = None


class Policy(Model):
    """An audit policy: limits, tools, rule settings, and which messages do not count as new instructions."""

    continuations: tuple[str, ...] | None = None
    """The messages that change nothing. They replace the built-in chatter."""
    require_human_verdict: bool = False
    """Whether only a person's verdict on a result counts."""
    limits: Limits = Limits()
    tools: dict[str, ToolSettings] = Field(default_factory=dict)
    """By name, or by a pattern with `*`."""
    rules: dict[Annotated[str, Field(pattern=r"^[\w-]{1,64}$")], RuleSettings] = Field(default_factory=dict)

    @classmethod
    def load(cls, home: Path, file: Path | None = None) -> "Policy":
        usual = home / "policy.toml"
        return read_toml(cls, file or usual) if file or os.path.lexists(usual) else cls()

    @classmethod
    def parse(cls, home: Path, text: str) -> "Policy":
        """The ledger's own policy, from the text of its file."""
        return parse_toml(cls, home / "policy.toml", text)

    def chain_terms(self) -> str:
        """What decides whether a result needs a verdict."""
        return json.dumps([self.continuations, self.require_human_verdict])

    def terms(self) -> str:
        """What the built-in rules' findings depend on, besides the `chain_terms`."""
        return self.model_dump_json(include={"limits", "tools"})

    def tool_table(self) -> list[dict[str, Any]]:
        """The tools as SQL reads them, the most specific first. Targets are JSON pointers."""
        names = sorted(self.tools, key=lambda name: ("*" in name, -len(name)))
        return [
            {
                "pattern": "(?s)" + ".*".join(map(re.escape, name.split("*"))),
                "effect": self.tools[name].effect,
                "targets": [
                    "/" + each.replace("~", "~0").replace("/", "~1") for each in self.tools[name].targets
                ],
            }
            for name in names
        ]

    @property
    def chatter(self) -> Chatter:
        """The phrases that apply if there are no `continuations`."""
        return default_chatter()

    @property
    def continuation_pattern(self) -> str | None:
        """Matches a lower-case message made of `continuations`. Python and DuckDB read it alike."""
        if self.continuations is None:
            return None
        phrases = "|".join(re.escape(phrase.lower().strip()) for phrase in self.continuations)
        return f"{_FILLER}*(?:{phrases})(?:{_FILLER}+(?:{phrases})){{0,4}}{_FILLER}*"

    def is_substantive(self, instructions: str | None) -> bool:
        """Whether a message may change the work. One that cannot be read may."""
        if instructions is None:
            return True
        if pattern := self.continuation_pattern:
            return not re.fullmatch(pattern, instructions.lower())
        return not self.chatter.matches(instructions)

    def dump_phrases(self) -> dict[str, Any]:
        """What a trace depends on, as a bundle holds it. A later version may have other default phrases."""
        verdicts = self.model_dump(include={"require_human_verdict"}, exclude_defaults=True)
        if self.continuations is not None:
            return {"continuations": self.continuations} | verdicts
        # Version 0.1 reads only `continuations`, and takes each literally.
        literal = [phrase for phrase in self.chatter.confirmations if not {"(", "["} & set(phrase)]
        return {
            "continuations": [*literal, *self.chatter.emoji],
            "chatter": self.chatter.model_dump(),
        } | verdicts

    @staticmethod
    def from_phrases(dumped: Mapping[str, Any]) -> "Policy":
        """Rebuild a policy from the output of `dump_phrases`."""
        required = dumped.get("require_human_verdict", False)
        if "chatter" in dumped:
            return _BundledPolicy(bundled_chatter=dumped["chatter"], require_human_verdict=required)
        return Policy(continuations=dumped["continuations"], require_human_verdict=required)


class _BundledPolicy(Policy):
    """A policy with the chatter phrases that a bundle carries, in place of this version's."""

    bundled_chatter: Chatter

    @property
    def chatter(self) -> Chatter:
        return self.bundled_chatter
