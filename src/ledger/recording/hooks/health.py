"""Whether each runtime's hooks are installed, run and succeed."""

import shlex
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from ledger.errors import InvalidSettings
from ledger.recording.hooks.files import HookFiles
from ledger.recording.hooks.installing import read_settings
from ledger.sources.hooks import Hooks
from ledger.sources.records import as_time

State = Literal["installed", "not installed", "broken"]


@dataclass(frozen=True)
class HookHealth:
    runtime: str
    state: State
    cause: str | None
    last_run: datetime | None


@dataclass(frozen=True)
class Failure:
    time: datetime | None
    runtime: str
    cause: str


def hook_health(home: Path, runtime: str, hooks: Hooks) -> HookHealth:
    ran = Path(HookFiles(str(home)).last_run(runtime))
    last_run = datetime.fromtimestamp(ran.stat().st_mtime, UTC) if ran.exists() else None
    return HookHealth(runtime, *_state(home, hooks), last_run)


def _state(home: Path, hooks: Hooks) -> tuple[State, str | None]:
    try:
        commands = [shlex.split(command) for command in read_settings(hooks)[2]]
    except (InvalidSettings, ValueError) as error:
        return "broken", str(error)
    if not commands:
        return "not installed", None
    if not all(str(home) in words for words in commands):
        return "not installed", "the hooks there write to another ledger"
    if gone := next((words[0] for words in commands if not Path(words[0]).exists()), None):
        return "broken", f"{gone} is gone; run `ledger hooks install` again"
    if len(commands) != len(hooks.wanted):
        return "broken", f"{len(commands)} of {len(hooks.wanted)} are there; run `ledger hooks install` again"
    return "installed", None


def failures(home: Path) -> list[Failure]:
    """Oldest first."""
    path = Path(HookFiles(str(home)).failures)
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n") if path.exists() else []
    fields = (line.split(" ", 2) for line in lines)
    return [Failure(as_time(parts[0]), parts[1], parts[2]) for parts in fields if len(parts) == 3]
