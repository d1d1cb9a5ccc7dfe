"""The user's settings: `settings.toml` in the ledger's folder."""

import os
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Annotated

from pydantic import AfterValidator

from ledger.configuration.files import read_toml
from ledger.events.fields import Model


def _as_pattern(folder: str) -> str:
    expanded = os.path.expanduser(folder.strip())  # noqa: PTH111 (Path would raise on an unknown user.)
    if not expanded.startswith(("/", "*")):
        raise ValueError(f"{folder!r} should begin with /, ~ or *")
    return os.path.normpath(expanded)


_Folders = tuple[Annotated[str, AfterValidator(_as_pattern)], ...]


class Projects(Model):
    include: _Folders = ()
    exclude: _Folders = ()

    def admits(self, project: str | None) -> bool:
        """A log that does not name its project might be of an excluded one, so any setting keeps it out."""
        if project is None:
            return not (self.include or self.exclude)
        return (not self.include or _covers(self.include, project)) and not _covers(self.exclude, project)


def _covers(patterns: tuple[str, ...], project: str) -> bool:
    """Runtimes log the real path, while people write the one that they type."""
    folders = [str(folder) for folder in (PurePath(project), *PurePath(project).parents)]
    spellings = {spelled for pattern in patterns for spelled in (pattern, os.path.realpath(pattern))}
    return any(
        folder == pattern or fnmatchcase(folder, pattern) for folder in folders for pattern in spellings
    )


class Settings(Model):
    projects: Projects = Projects()

    @classmethod
    def load(cls, home: Path) -> "Settings":
        path = home / "settings.toml"
        return read_toml(cls, path) if os.path.lexists(path) else cls()
