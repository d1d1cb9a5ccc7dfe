"""Says whether a path is temporary, or holds only what a build makes again."""

import posixpath
import re
from itertools import takewhile

from ledger import paths
from ledger.audit.risks.patterns import fits, patterns

_DRIVE_IN_GIT_BASH = re.compile(r"/([A-Za-z])(?=/|$)")
_HOME = re.compile(r"(/home/[^/]+|/Users/[^/]+|/root|[a-z]:/users/[^/]+)(?=/|$)")


class Places:
    """The paths of one task. A relative one is taken to begin at its project."""

    def __init__(self, project: str | None) -> None:
        self._on_windows = paths.is_windows(project or "")
        self._project = "."
        self._project = self.whole(project or ".")

    def whole(self, path: str) -> str:
        """The path as it is compared: resolved, with `~` for a home folder."""
        if self._on_windows and (drive := _DRIVE_IN_GIT_BASH.match(path)):
            path = f"{drive[1]}:{path[drive.end() :]}"
        if self._on_windows or paths.is_windows(path):
            path = paths.windows_key(path)
        if path.startswith(("$", "`")):
            return path
        path = paths.joined(path, self._project)
        if path.startswith("~") and ".." in path:  # The folder above a home is not known.
            return posixpath.normpath(f"/home/{path}").removeprefix("/home/")
        path = posixpath.normpath(path)
        return f"~{path[home.end() :]}" if (home := _HOME.match(path)) else path

    def is_in_project(self, path: str) -> bool:
        return self._in_project(self.whole(path)) is not None

    def is_temporary(self, path: str) -> bool:
        """Whether it lies in the system's folder for temporary files. A project that is there does not."""
        whole = self.whole(path)
        holds_project = f"{self._project}/".startswith(f"{whole}/")
        if holds_project or self._in_project(whole) is not None:
            return False
        expressions = (patterns()["disposable"][key] for key in ("temporary", "system_caches"))
        return any(re.fullmatch(expression, whole, re.DOTALL) for expression in expressions)

    def is_disposable(self, path: str) -> bool:
        """Whether it is temporary, a cache, or a build's output."""
        whole = self.whole(path)
        if (inside := self._in_project(whole)) is not None:
            return _is_made_again(inside)
        if f"{self._project}/".startswith(f"{whole}/"):
            return False
        if whole.startswith(("$", "`")) and _is_made_again(whole.partition("/")[2] or whole):
            return True
        return self.is_temporary(path) or any(
            fits(name, "disposable", "anywhere") for name in whole.split("/")
        )

    def _in_project(self, whole: str) -> str | None:
        """The part of the path below the project. None if it is not there."""
        if self._project in (".", "/", "/tmp"):  # These say nothing of what is the task's own.
            is_relative = self._project == "." and not whole.startswith(("/", "~", "$", "`", ".."))
            return whole if is_relative else None
        prefix = f"{self._project}/"
        return whole.removeprefix(prefix) if whole.startswith(prefix) else None


def is_disposable_name(name: str) -> bool:
    """Whether a file or folder of this name, anywhere in a project, can be made again."""
    return fits(name, "disposable", "anywhere") or fits(name, "disposable", "in_project")


def _is_made_again(path: str) -> bool:
    """Whether a path, seen from a project's top, is in a cache or a build's output."""
    if any(map(is_disposable_name, path.split("/"))):
        return True
    package = re.match(patterns()["disposable"]["packages"], path)
    names = path[package.end() if package else 0 :].split("/")
    outside_sources = takewhile(lambda name: not fits(name, "disposable", "sources"), names)
    return fits(names[0], "disposable", "at_top") or any(
        fits(name, "disposable", "beside_sources") for name in outside_sources
    )
