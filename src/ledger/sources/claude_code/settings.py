"""Where Claude Code keeps the user's and the administrator's settings."""

import sys
from collections.abc import Mapping
from pathlib import Path

from ledger.sources.folders import system_folder


def user_folder(home: Path, environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude").expanduser()


def managed_folder(environment: Mapping[str, str]) -> Path:
    if sys.platform == "darwin" and not environment.get("LEDGER_SYSTEM_CONFIG"):
        return Path("/Library/Application Support/ClaudeCode")
    return system_folder(environment) / "claude-code"


def managed_settings(environment: Mapping[str, str]) -> list[Path]:
    """The administrator's files. A later one overrides those before it."""
    folder = managed_folder(environment)
    return [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/[!.]*.json"))]
