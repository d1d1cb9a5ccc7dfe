"""Claude Code as it is set up on this machine: its folders, its version, and the settings that stop hooks."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ledger.sources.folders import system_folder
from ledger.sources.records import SHAPE_ERRORS, Record, Unreadable, parse_json, read_json

_TAIL_BYTES = 1 << 20
_LOGS_TRIED = 5


def user_folder(home: Path, environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude").expanduser()


def managed_folder(environment: Mapping[str, str]) -> Path:
    if sys.platform == "darwin" and not environment.get("LEDGER_SYSTEM_CONFIG"):
        return Path("/Library/Application Support/ClaudeCode")
    return system_folder(environment) / "claude-code"


def disabling_settings(user_settings: Path, environment: Mapping[str, str]) -> dict[str, Path]:
    """The settings that keep the user's hooks from running, each with the file that sets it."""
    folder = managed_folder(environment)
    managed = [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/[!.]*.json"))]
    disabling = {}
    # The last file that sets a key decides. Only an administrator can set the second.
    for key, paths in {
        "disableAllHooks": [user_settings, *managed],
        "allowManagedHooksOnly": managed,
    }.items():
        values = [(path, value) for path in paths if (value := _settings(path).get(key)) is not None]
        if values and values[-1][1] is True:
            disabling[key] = values[-1][0]
    return disabling


def last_version(config: Path) -> tuple[int, ...] | None:
    """The version that wrote the newest record in the user's logs. None if there is no log."""
    with suppress(OSError):
        for log in sorted(config.glob("projects/*/*.jsonl"), key=os.path.getmtime, reverse=True)[
            :_LOGS_TRIED
        ]:
            with log.open("rb") as file:
                file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
                for line in reversed(file.readlines()):
                    with suppress(*SHAPE_ERRORS):
                        return tuple(map(int, parse_json(line)["version"].partition("-")[0].split(".")))
    return None


def _settings(path: Path) -> Record:
    with suppress(Unreadable, *SHAPE_ERRORS):
        return dict(read_json(path))
    return {}
