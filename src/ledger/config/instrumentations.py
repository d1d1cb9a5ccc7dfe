"""What is known of each instrumentation: its framework, and the settings that make its spans say more."""

import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files


@dataclass(frozen=True)
class Instrumentation:
    """The facts about the spans of one instrumentation scope."""

    runtime: str
    conversation: str
    """How to give the spans a conversation id."""
    content: str
    """How to put instructions and answers into them."""
    omits: str = ""
    """What they lack whatever the settings."""
    instead: str = ""
    """How to get that."""


@lru_cache(maxsize=256)
def instrumentation_of(scope: str) -> Instrumentation:
    """The facts of a scope. What its own table does not state comes from those of the scopes above it."""
    names = scope.split(".")
    facts: dict[str, str] = {}
    for length in range(len(names) + 1):
        facts |= _tables().get(".".join(names[:length]), {})
    return Instrumentation(**facts)


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("instrumentations.toml").read_text("utf-8"))
