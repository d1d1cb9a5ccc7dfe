"""Puts the ledger's hooks into a runtime's settings, or takes them out. All else there stays."""

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from ledger.errors import InvalidSettings, NotFound, translating_os_errors
from ledger.files import replacing
from ledger.sources import readers
from ledger.sources.hooks import Hook, Hooks, Installed
from ledger.sources.records import SHAPE_ERRORS, describe
from ledger.text import decode, escape_surrogates

_ENTRY = "ledger_cli.hook"


@dataclass(frozen=True)
class Edit:
    """A planned change to one runtime's settings file."""

    runtime: str
    path: Path
    before: str | None
    """None if there is no such file yet."""
    after: str | None
    """None if there is nothing to change. Empty if the file is to go."""
    obstacles: list[str]
    """Why the runtime will not run the hooks, even after the edit."""

    def apply(self) -> Path | None:
        """Replace the file in one step, and return the backup of what it held."""
        if self.after is None:
            return None
        with translating_os_errors(InvalidSettings, f"cannot write {self.path}"):
            target = self.path.resolve()  # A link into somebody's dotfiles stays a link.
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            backup = None
            if self.before is not None:
                stamp = f"{datetime.now():%Y%m%d-%H%M%S-%f}"
                backup = self.path.with_name(f"{self.path.name}.ledger-backup-{stamp}")
                with replacing(backup) as copy:
                    copy.write(target.read_bytes())
            if not self.after:
                self.path.unlink()
                return backup
            with replacing(target) as draft:
                draft.write(escape_surrogates(self.after).encode())
                if self.before is not None:
                    os.fchmod(draft.fileno(), target.stat().st_mode)
        return backup


def plan(home: Path, runtimes: Sequence[str], *, install: bool) -> list[Edit]:
    """The edits for these runtimes. All are planned before any is made, so one bad file stops them all."""
    known = {reader.runtime: reader.hooks for reader in readers() if reader.hooks}
    edits = []
    for runtime in dict.fromkeys(runtimes or known):
        if runtime not in known:
            raise NotFound(f"there are no hooks for {runtime!r}; choose from {', '.join(known)}")
        hooks = known[runtime]
        supported = hooks.supported(Path.home(), os.environ) if install else ()
        path, before, installed = read_settings(hooks)
        wanted = {hook: Installed(hook.event, command(home, runtime, hook)) for hook in supported}
        after = _merged(hooks, before or "", installed, wanted)
        edits.append(Edit(runtime, path, before, after, obstacles(hooks, after or before) if install else []))
    return edits


def _merged(hooks: Hooks, text: str, installed: list[Installed], wanted: dict[Hook, Installed]) -> str | None:
    """The settings with exactly the wanted hooks of ours. None if they are so already."""
    if sorted(installed) == sorted(wanted.values()):
        return None
    # Those that are right stay in place: Codex ties the user's trust to a hook's position in the file.
    kept = {each for each in wanted.values() if installed.count(each) == 1}
    added = {hook: each.command for hook, each in wanted.items() if each not in kept}
    return hooks.merged(text, lambda each: _is_ours(each) and each not in kept, added)


def obstacles(hooks: Hooks, settings: str | None) -> list[str]:
    """Why the runtime will not run the ledger's hooks in this text of its settings."""
    return hooks.obstacles(Path.home(), os.environ, settings, _is_ours) if settings else []


def read_settings(hooks: Hooks) -> tuple[Path, str | None, list[Installed]]:
    """The runtime's settings file, its text, and the ledger's hooks in it."""
    path = hooks.settings_file(Path.home(), os.environ).expanduser()
    try:
        text = decode(path.read_bytes())
        return path, text, list(filter(_is_ours, hooks.installed(text)))
    except FileNotFoundError:
        return path, None, []
    except OSError as error:
        raise InvalidSettings(f"cannot read {path}: {error.strerror}") from None
    except SHAPE_ERRORS as error:
        line = f":{error.lineno}" if hasattr(error, "lineno") else ""
        raise InvalidSettings(f"{path}{line}: {describe(error)}. Nothing was changed.") from None


def command(home: Path, runtime: str, hook: Hook) -> str:
    """The shell command that a runtime runs as a hook.

    -E and -P keep the agent's project off Python's path. `|| true` covers an interpreter that was removed.
    """
    words = [sys.executable, "-EP", "-m", _ENTRY, str(home), runtime, hook.action, *filter(None, [hook.cue])]
    return f"{shlex.join(words)} || true"


def arguments_of(line: str) -> list[str]:
    """What one of the ledger's command lines gives the hook: home, runtime, action and perhaps a cue."""
    words = shlex.split(line)
    return list(takewhile(lambda word: word != "||", words[words.index(_ENTRY) + 1 :]))


def _is_ours(hook: Installed) -> bool:
    return f" -m {_ENTRY} " in hook.command
