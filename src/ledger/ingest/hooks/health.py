"""Whether each runtime's hooks are installed, run and succeed."""

import os
import shlex
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from ledger.config.hook_files import HookFiles
from ledger.errors import InvalidSettings
from ledger.ingest.hooks.installing import arguments_of, obstacles, read_settings
from ledger.sources.hooks import Hooks, Installed
from ledger.sources.records import as_time

State = Literal["installed", "not installed", "broken"]


@dataclass(frozen=True)
class HookHealth:
    """The state of one runtime's hooks."""

    runtime: str
    state: State
    cause: str | None
    last_run: datetime | None
    obstacles: list[str] = field(default_factory=list)
    """The runtime's settings that keep installed hooks from running."""
    outdated: bool = False
    """Whether they work, but installing again would change them."""


@dataclass(frozen=True)
class Failure:
    """One line of the hooks' failure log."""

    time: datetime | None
    runtime: str
    cause: str


def hook_health(home: Path, runtime: str, hooks: Hooks) -> HookHealth:
    ran = Path(HookFiles(str(home)).last_run(runtime))
    last_run = datetime.fromtimestamp(ran.stat().st_mtime, UTC) if ran.exists() else None
    try:
        _, settings, installed = read_settings(hooks)
        state, cause = _state(home, hooks, installed)
    except (InvalidSettings, ValueError) as error:
        return HookHealth(runtime, "broken", str(error), last_run)
    if state != "installed":
        return HookHealth(runtime, state, cause, last_run)
    wanted = [(hook.event, hook.action, hook.cue or "") for hook in hooks.supported(Path.home(), os.environ)]
    outdated = sorted(map(_purpose, installed)) != sorted(wanted)
    return HookHealth(runtime, state, None, last_run, obstacles(hooks, settings), outdated)


def _state(home: Path, hooks: Hooks, installed: list[Installed]) -> tuple[State, str | None]:
    commands = [shlex.split(each.command) for each in installed]
    if not commands:
        return "not installed", None
    if not all(str(home) in words for words in commands):
        return "not installed", "the hooks there write to another ledger"
    if gone := next((words[0] for words in commands if not Path(words[0]).exists()), None):
        return "broken", f"{gone} is gone; run `ledger hooks install` again"
    needed = {(hook.event, hook.action) for hook in hooks.wanted if not hook.optional}
    if missing := needed - {_purpose(each)[:2] for each in installed}:
        events = ", ".join(sorted({event for event, _ in missing}))
        return "broken", f"missing for {events}; run `ledger hooks install` again"
    return "installed", None


def _purpose(hook: Installed) -> tuple[str, str, str]:
    """An installed hook's event, action and cue."""
    action, cue = [*arguments_of(hook.command)[2:], "", ""][:2]
    return hook.event, action, cue


def failures(home: Path) -> list[Failure]:
    """The logged failures of hooks, oldest first."""
    path = Path(HookFiles(str(home)).failures)
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n") if path.exists() else []
    fields = (line.split(" ", 2) for line in lines)
    return [Failure(as_time(parts[0]), parts[1], parts[2]) for parts in fields if len(parts) == 3]
