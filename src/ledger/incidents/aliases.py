"""Which recorded files a path means: under its own name or an earlier one, here or in another checkout."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal

from ledger.chain.queries import query
from ledger.chain.warehouse import Views
from ledger.git import GIT_TICK, Repository
from ledger.incidents.location import Location
from ledger.paths import is_windows
from ledger.text import escape_surrogates

Match = Literal["exact", "worktree", "alike"]


@dataclass(frozen=True)
class Name:
    """A path that a file has, or had until some time."""

    path: Path
    until: datetime | None = None

    def words(self) -> set[str]:
        """Its last part, which any call that is aimed at it has in an argument or in its project."""
        return {self.own, *(Path(each).name for each in _here(self.path))} - {"", ".."}

    @property
    def own(self) -> str:
        return PureWindowsPath(self.path).name if is_windows(str(self.path)) else self.path.name

    def ended_before(self, time: datetime | None) -> bool:
        """Whether the file had been renamed by then, so that this was another's name."""
        return bool(self.until and time and time > self.until + GIT_TICK)


@dataclass(frozen=True)
class Alias:
    """A recorded file that may be the one asked about. `queries/why/files.sql` explains the matches."""

    file: str
    match: Match
    name: Name
    rest: str
    """Its path within the folder that was asked about."""


class Aliases:
    """Finds the aliases of a location. It asks git, if the location is in a repository."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self.names = [Name(location.path)]
        real = Path(os.path.realpath(location.path))
        repository = None if is_windows(str(location.path)) else Repository.find(real)
        self._repository = repository if repository and real.is_relative_to(repository.top) else None
        self._tracked = self._repository.paths() if self._repository else set()
        self._worktrees = self._repository.worktrees() if self._repository else []
        if self._repository and not location.is_folder:
            top = self._repository.top
            renames = self._repository.renames(real.relative_to(top).as_posix())
            self.names += (Name(Path(os.path.relpath(top / each.old_path)), each.time) for each in renames)

    def found_in(self, views: Views) -> list[Alias]:
        aliases = {alias.file: alias for name in reversed(self.names) for alias in self._of(name, views)}
        files = [alias for alias in aliases.values() if not alias.rest]
        is_folder = not files if self._location.is_folder is None else self._location.is_folder
        return [alias for alias in aliases.values() if alias.rest] if is_folder else files

    def learn_moves(self, views: Views, aliases: list[Alias]) -> bool:
        """Add the names that recorded commands moved the file from. False if there are no new ones."""
        files = [alias.file for alias in aliases if alias.match == "exact" and not alias.rest]
        known = {each for name in self.names for each in _here(name.path)}
        moves = [
            row for row in views.rows(query("why/moves"), {"files": files}) if row["source"] not in known
        ]
        self.names += (Name(Path(row["source"]), row["time"]) for row in moves)
        return bool(moves)

    def _of(self, name: Name, views: Views) -> Iterator[Alias]:
        within = self._within_repository(name)
        # Another machine's clone as a whole can only be known by its name.
        suffix = Path(os.path.realpath(name.path)).name if within == "." else within
        parameters = {
            "path": str(name.path) if suffix is None or name.path.is_absolute() else suffix,
            "here": _here(name.path),
            "in_worktrees": [escape_surrogates(str(Path(top, within))) for top in self._worktrees if within],
        }
        for row in views.rows(query("why/files"), parameters):
            # With `docs/README.md` in the repository, another clone's is no alias of `README.md`.
            longest = row["match"] == "alike" and within and tracked_as(row["file"], self._tracked)
            if not longest or len(longest) <= len(str(PurePosixPath(within or "", row["rest"]))):
                yield Alias(**row, name=name)

    def _within_repository(self, name: Name) -> str | None:
        """The path from the repository's top. None if it may mean a file of some other project."""
        real = Path(os.path.realpath(name.path))
        if not (self._repository and real.is_relative_to(self._repository.top)):
            return None
        within = real.relative_to(self._repository.top).as_posix()
        return within if os.path.lexists(real) or within in self._tracked or name != self.names[0] else None


def tracked_as(file: str, tracked: set[str]) -> str | None:
    """The longest of a repository's paths with which a recorded file ends."""
    parts = file.split("/")
    return next((path for start in range(len(parts)) if (path := "/".join(parts[start:])) in tracked), None)


def _here(path: Path) -> list[str]:
    """The path as this machine resolves it: without following links, and with."""
    return [escape_surrogates(os.path.normpath(path.absolute())), escape_surrogates(os.path.realpath(path))]
