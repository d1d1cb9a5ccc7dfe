"""Finds and reads the files that define Codex roles. A damaged file raises `Unreadable`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.git import repository_root
from ledger.sources.codex.authority import declared_authority
from ledger.sources.folders import folders_up_to, local_folder
from ledger.sources.records import SHAPE_ERRORS, Unreadable, describe, lookup, read_toml

_CODEX_KEYS = {"developer_instructions", "sandbox_mode"}


def read_role_file(path: Path) -> tuple[Definition, Authority]:
    role = read_toml(path)
    try:
        definition = Definition(
            description=role.get("description"),
            instructions=role.get("developer_instructions"),
            model=role.get("model"),
            path=str(path),
        )
        return definition, declared_authority(role)
    except SHAPE_ERRORS as error:
        raise Unreadable(path, None, describe(error)) from None


def find_role_file(role: str, project: str | None, codex_home: Path) -> Path | None:
    """The file that Codex takes for a role.

    The project's folders come before the home, and in each the configuration before the `agents` folder.
    """
    for folder in [*_project_folders(project), codex_home]:
        if not os.access(folder, os.X_OK):  # The log may come from another machine or another user.
            continue
        config = folder / "config.toml"
        if config.is_file() and (configured := lookup(read_toml(config), "agents", role, "config_file")):
            return folder / Path(configured).expanduser()
        if path := next(files_naming(role, sorted(folder.glob("agents/**/*.toml"))), None):
            return path
    return None


def _project_folders(project: str | None) -> list[Path]:
    """Each `.codex` from the working directory up to the repository's root, but for the user's own."""
    folder = local_folder(project)
    above = folders_up_to(folder, repository_root(folder) or folder) if folder else []
    return [each / ".codex" for each in above if each != Path.home()]


def files_naming(role: str, paths: Iterable[Path]) -> Iterator[Path]:
    """The files that define a role, by the name inside them. Other runtimes' TOML files are left out."""
    for path in filter(Path.is_file, paths):
        try:
            settings = read_toml(path)
        except Unreadable:
            if path.stem == role:
                raise
            continue
        if settings.get("name", path.stem) == role and settings.keys() & _CODEX_KEYS:
            yield path
