"""Reads agent TOML files, and finds the one that a child was made from."""

import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from ledger.events import Definition
from ledger.sources.folders import local_folder
from ledger.sources.reader import Diagnostic
from ledger.sources.records import SHAPE_ERRORS, Unreadable, describe, read_toml
from ledger.sources.transcript.definitions import Agent, definition_among, imported_candidates
from ledger.sources.transcript.items import Described, Place
from ledger.sources.vibe.authority import declared_authority
from ledger.sources.vibe.settings import agent_paths, log_folders, user_folder


def read_agent_file(path: Path) -> Agent | None:
    """What a file declares, or None if it defines no Vibe subagent. Raises `Unreadable` if damaged."""
    settings = read_toml(path)
    try:
        if settings.get("agent_type") != "subagent":
            return None
        definition = Definition(
            description=settings.get("description"),
            instructions=settings.get("instructions"),
            model=settings.get("active_model"),
            path=str(path),
        )
        return definition, declared_authority(settings)
    except SHAPE_ERRORS as error:
        raise Unreadable(path, None, describe(error)) from None


def define(
    imported: Sequence[Path], role: str, *, session: Path, project: str | None, ran_with: str | None = None
) -> Iterator[Described | Diagnostic]:
    """Describe a child by the file of its role, unless there is doubt that it is the right one."""
    paths = [path for path in own_agent_files(role, session, project) if read_agent_file(path)]
    same_name = (path for path in imported if path.stem == role and read_agent_file(path))
    paths = paths or imported_candidates(same_name, session, project, ".vibe")
    return definition_among(paths, read_agent_file, "agent file", lambda path: Place(path).then(1), ran_with)


def own_agent_files(role: str, session: Path, project: str | None) -> Iterator[Path]:
    """The file that Vibe takes for a role, if there is one. It hides files of that name in later folders."""
    name = f"{role}.toml"
    try:
        folders = _agent_folders(_vibe_home(session), local_folder(project))
    except Unreadable:  # Damaged settings may name the folder with the right file.
        return iter(())
    files = [folder / name for folder in folders if _holds(folder, name)]
    # Each file for a built-in agent replaces the one before it.
    return iter(files[-1:] if role == "explore" else files[:1])


def _vibe_home(session: Path) -> Path | None:
    """The folder with the settings under which a session was logged."""
    for above in session.parents:
        if above.match("logs/session"):
            return above.parents[1]
    own = log_folders(Path.home(), os.environ)
    is_own = any(session.resolve().is_relative_to(folder.resolve()) for folder in own)
    return user_folder(Path.home(), os.environ) if is_own else None


def _agent_folders(vibe_home: Path | None, project: Path | None) -> list[Path]:
    """In Vibe's order: the user's and the project's `agent_paths`, the project's folder, the user's."""
    configured = agent_paths(vibe_home) if vibe_home else []
    if project and os.access(project, os.X_OK):
        above = takewhile(lambda folder: folder != Path.home(), (project, *project.parents))
        nearest = next((each / ".vibe" for each in above if _holds(each / ".vibe", "config.toml")), None)
        configured += agent_paths(nearest) if nearest else []
    folders = [project / path for path in (*configured, Path(".vibe/agents"))] if project else configured
    return [*filter(Path.is_absolute, folders), *([vibe_home / "agents"] if vibe_home else [])]


def _holds(folder: Path, name: str) -> bool:
    """Whether the folder has this file. Both come from a log, so they may be invalid or inaccessible here."""
    try:
        return "/" not in name and (folder / name).is_file()
    except OSError:
        return False
