"""Reads agents' Markdown files, and finds the one that a child was made from."""

import os
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from ledger.events import Authority, Definition
from ledger.git import repository_root
from ledger.sources.claude_code.plugins import plugin_agents
from ledger.sources.claude_code.settings import managed_folder, user_folder
from ledger.sources.folders import folders_up_to, local_folder, main_checkout
from ledger.sources.front_matter import (
    BARE_DESCRIPTION,
    declared_name,
    files_naming,
    front_matter,
    read_front_matter,
)
from ledger.sources.records import SHAPE_ERRORS, Unreadable, as_name, decode_utf8, describe

_DESCRIPTION = re.compile(r"^description:", re.M)
_TOOL = re.compile(r"[^\s,(]+(?:\([^)]*\))?")


def read_agent_file(path: Path) -> tuple[Definition, Authority]:
    """What a file declares. Raises `Unreadable` if it is damaged."""
    settings, body = read_front_matter(path)
    try:
        definition = Definition(
            description=settings.get("description"),
            instructions=body,
            model=None if settings.get("model") == "inherit" else settings.get("model"),
            path=str(path),
        )
        granted = _tools(settings.get("tools"))
        return definition, Authority(
            # A rule such as `Bash(git:*)` grants the tool, for some arguments.
            tools=granted and tuple(dict.fromkeys(tool.partition("(")[0] for tool in granted)),
            denied_tools=_tools(settings.get("disallowedTools")),
            label=as_name(settings.get("permissionMode")),
        )
    except SHAPE_ERRORS as error:
        raise Unreadable(path, None, describe(error)) from None


def _tools(listed: Any) -> tuple[str, ...] | None:
    if listed is None:
        return None
    return tuple(_TOOL.findall(listed if isinstance(listed, str) else ",".join(listed)))


def find_agent_file(name: str, project: str | None, config: Path | None) -> Path | None:
    """The file that Claude Code takes for this agent. None if there is none, or doubt about which it is.

    The name inside a file counts, not the file's own. An agent from `--agents` leaves no trace on disk.
    """
    folder = local_folder(project)
    try:
        scopes = (files_naming(name, sorted(each.rglob("*.md"))) for each in _agent_folders(folder, config))
        found = filter(None, chain(scopes, _in_plugins(name, folder, config)))
        if not (files := next(found, [])):
            return None
        if not _surely_loads(files[0]):
            files += next(found, [])
        # Within one scope, Claude Code keeps whichever file the file system lists first.
        return files[0] if len(set(map(Path.read_bytes, files))) == 1 else None
    except (OSError, Unreadable, *SHAPE_ERRORS):  # What cannot be read may hide the right file.
        return None


def has_colon_and_crlf(path: Path) -> bool:
    """Whether it has CRLF line ends and an unquoted `: ` in its description, which some versions skip."""
    text = decode_utf8(path.read_bytes(), "replace")
    bare = BARE_DESCRIPTION.search(front_matter(path))
    return bare is not None and f"{bare[0]}\r\n" in text


def _surely_loads(path: Path) -> bool:
    return bool(_DESCRIPTION.search(front_matter(path))) and not has_colon_and_crlf(path)


def _agent_folders(project: Path | None, config: Path | None) -> Iterator[Path]:
    """The folders with agent files, by priority."""
    # Managed settings apply only to this machine's own logs.
    if config and config.resolve() == user_folder(Path.home(), os.environ).resolve():
        yield managed_folder(os.environ) / ".claude" / "agents"
    if project:
        yield from (folder / ".claude" / "agents" for folder in _project_folders(project))
    if config:
        yield config / "agents"


def _project_folders(project: Path) -> list[Path]:
    """From the working directory up to the repository's root or, outside one, to just below the home."""
    root = repository_root(project)
    if (
        not root and not project.is_dir()
    ):  # It may be another machine's, unrelated to what lies above it here.
        return []
    folders = list(takewhile(lambda folder: folder != Path.home(), folders_up_to(project, root)))
    if root and not (root / ".claude" / "agents").is_dir() and (main := main_checkout(root)):
        folders.append(main)
    return folders


def _in_plugins(name: str, project: Path | None, config: Path | None) -> Iterator[list[Path]]:
    """The files for a name such as `plugin:name` or `plugin:subfolder:name`."""
    plugin, *rest = name.split(":")
    if rest and config:
        yield [
            path
            for path, subfolders in plugin_agents(plugin, project, config)
            if [*subfolders, declared_name(path) or path.stem] == rest
        ]
