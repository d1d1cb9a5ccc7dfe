"""Reads from Vibe's settings where its logs and agent files are."""

import os
from collections.abc import Mapping
from pathlib import Path

from ledger.sources.records import Record, Unreadable, lookup, read_toml


def user_folder(home: Path, environment: Mapping[str, str]) -> Path:
    return Path(environment.get("VIBE_HOME") or home / ".vibe").expanduser()


def log_folders(home: Path, environment: Mapping[str, str]) -> list[Path]:
    """The folders with the user's sessions. The default one stays, for what was logged before a move."""
    folder = user_folder(home, environment)
    try:
        configured = lookup(_settings(folder), "session_logging", "save_dir")
    except Unreadable:  # Vibe itself does not start with such a file.
        configured = None
    moved = [environment.get("VIBE_SESSION_LOGGING__SAVE_DIR"), configured]
    paths = (
        home / each[2:] if each.startswith("~/") else Path(each) for each in moved if isinstance(each, str)
    )
    # A relative one lies wherever Vibe was started.
    return list(dict.fromkeys([*filter(Path.is_absolute, paths), folder / "logs" / "session"]))


def agent_paths(folder: Path) -> list[Path]:
    """The further folders with agent files that the settings in this folder name. They may be relative."""
    listed = _settings(folder).get("agent_paths")
    return [Path(each) for each in listed if isinstance(each, str)] if isinstance(listed, list) else []


def _settings(folder: Path) -> Record:
    path = folder / "config.toml"
    return read_toml(path) if os.path.isfile(path) else {}  # noqa: PTH113 (Path raises if access is denied.)
