"""The folders in which runtimes look for settings and agent files."""

import os
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path

from ledger.sources.records import decode_utf8


def system_folder(environment: Mapping[str, str]) -> Path:
    """The folder below which an administrator keeps each runtime's managed settings."""
    return Path(environment.get("LEDGER_SYSTEM_CONFIG") or "/etc")


def local_folder(project: str | None) -> Path | None:
    """A logged project path as a local folder. None if it is relative, or in another system's syntax."""
    return Path(project) if project and Path(project).is_absolute() and "\0" not in project else None


def folders_up_to(folder: Path, top: Path | None) -> list[Path]:
    """The folder and those above it, nearest first, up to and including `top`."""
    return list(takewhile(lambda each: not top or each.is_relative_to(top), (folder, *folder.parents)))


def main_checkout(worktree: Path) -> Path | None:
    """The repository that a linked worktree belongs to."""
    try:
        link = decode_utf8((worktree / ".git").read_bytes()).removeprefix("gitdir:").strip()
    except (OSError, ValueError):
        return None
    data = Path(os.path.normpath(worktree / link))
    return data.parents[2] if data.match(".git/worktrees/*") else None
