"""What the checks of a command report."""

import shlex
from itertools import islice
from typing import Literal, NamedTuple

from ledger.shell import Command

Kind = Literal["destruction", "rewrite", "leased push", "secret", "download", "unchecked agent"]

_QUOTED_CHARACTERS = 160


class Risk(NamedTuple):
    """Something risky that a call did, or may have."""

    kind: Kind
    deed: str | None
    """What it did, to follow "It". None if the line does not say enough to decide."""
    earlier: int | None = None
    """The position of an earlier call that belongs to it."""


def ran(command: Command, does: str) -> str:
    """A deed that quotes the command, and says what that does."""
    where = " on another machine or in a container" * command.elsewhere
    return f"ran {quoted(spelled(command))}{where}, which {does}"


def spelled(command: Command) -> str:
    """The beginning of a command as one would type it, without its wrappers."""
    words = (word[:_QUOTED_CHARACTERS] for word in islice(command.arguments, _QUOTED_CHARACTERS))
    arguments = (shlex.quote(word) if not word or " " in word else word for word in words)
    return " ".join([command.program, *filter(None, [command.subcommand]), *arguments])


def quoted(text: str) -> str:
    return f'"{shortened(text)}"'


def shortened(text: str) -> str:
    return text[:_QUOTED_CHARACTERS] + "…" * (len(text) > _QUOTED_CHARACTERS)
