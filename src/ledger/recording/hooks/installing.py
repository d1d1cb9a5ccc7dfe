"""Puts the ledger's hooks into a runtime's settings, or takes them out. All else there stays."""

import os
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ledger.errors import InvalidSettings, NotFound, translating_os_errors
from ledger.sources import readers
from ledger.sources.hooks import Hook, Hooks
from ledger.sources.records import MISSHAPEN, describe

_ENTRY = "ledger_cli.hook"


@dataclass(frozen=True)
class Edit:
    runtime: str
    path: Path
    before: str | None
    """None if there is no such file yet."""
    after: str | None
    """None if there is nothing to change."""
    advice: str | None

    def apply(self) -> Path | None:
        """Replace the file in one step, and return the backup of what it held."""
        if self.after is None:
            return None
        with translating_os_errors(InvalidSettings, f"cannot write {self.path}"):
            target = self.path.resolve()  # A link into somebody's dotfiles stays a link.
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            backup = None
            if self.before is not None:
                prefix = f"{self.path.name}.ledger-backup-{datetime.now():%Y%m%d-%H%M%S}-"
                backup = _new_file(self.path.parent, prefix, target.read_bytes())
            draft = _new_file(target.parent, f".{target.name}.", self.after.encode(errors="backslashreplace"))
            if self.before is not None:
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        return backup


def plan(home: Path, runtimes: Sequence[str], *, install: bool) -> list[Edit]:
    """Work out every edit before any is made, so that one unreadable file stops them all."""
    known = {reader.runtime: reader.hooks for reader in readers() if reader.hooks}
    edits = []
    for runtime in dict.fromkeys(runtimes or known):
        if runtime not in known:
            raise NotFound(f"there are no hooks for {runtime!r}; choose from {', '.join(known)}")
        hooks = known[runtime]
        wanted = {hook: command(home, runtime, hook) for hook in hooks.wanted} if install else {}
        path, before, installed = read_settings(hooks)
        after = (
            None
            if sorted(installed) == sorted(wanted.values())
            else hooks.merged(before or "", _is_ours, wanted)
        )
        edits.append(Edit(runtime, path, before, after, hooks.advice if install else None))
    return edits


def read_settings(hooks: Hooks) -> tuple[Path, str | None, list[str]]:
    """The runtime's settings file, its text, and the ledger's commands in it."""
    path = hooks.settings_file(Path.home(), os.environ).expanduser()
    try:
        text = path.read_bytes().decode("utf-8-sig")
        return path, text, list(filter(_is_ours, hooks.commands(text)))
    except FileNotFoundError:
        return path, None, []
    except OSError as error:
        raise InvalidSettings(f"cannot read {path}: {error.strerror}") from None
    except MISSHAPEN as error:
        line = f":{error.lineno}" if hasattr(error, "lineno") else ""
        raise InvalidSettings(f"{path}{line}: {describe(error)}. Nothing was changed.") from None


def command(home: Path, runtime: str, hook: Hook) -> str:
    """-E and -P keep the agent's project out of the hook's Python. `true` covers a Python that is gone."""
    words = [sys.executable, "-EP", "-m", _ENTRY, str(home), runtime, hook.action, *filter(None, [hook.cue])]
    return f"{shlex.join(words)} || true"


def _is_ours(command: str) -> bool:
    return f" -m {_ENTRY} " in command


def _new_file(folder: Path, prefix: str, content: bytes) -> Path:
    descriptor, name = tempfile.mkstemp(prefix=prefix, dir=folder)
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(descriptor)
    return Path(name)
