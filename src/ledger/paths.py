"""Compares paths from logs, which may have been written on Windows. In SQL: queries/schema/paths.sql."""

import posixpath
import re

_WINDOWS = re.compile(r"[A-Za-z]:([/\\]|$)|\\\\")
_ANCHORED = re.compile(r"[/~$]|[A-Za-z]:$|[A-Za-z][\w+.-]*:[/\\]|\\\\")
_VOLUME = re.compile(r"([a-z]:|//[^/]+/[^/]+)(/.*)?", re.DOTALL)


def is_windows(path: str) -> bool:
    r"""Whether the path begins with a drive, as `C:\work`, or with a server, as `\\files\work`."""
    return bool(_WINDOWS.match(path))


def joined(path: str, project: str | None) -> str:
    """The path below the project, unless it begins at the root, a drive, a home, a variable or a scheme."""
    return path if _ANCHORED.match(path) or not project else f"{project}/{path}"


def with_slashes(path: str) -> str:
    r"""A Windows path with forward slashes, and without the prefix `\\?\` that allows a longer one."""
    return re.sub(r"(?i)^//[?.]/(unc/)?", lambda prefix: "//" if prefix[1] else "", path.replace("\\", "/"))


def windows_key(path: str) -> str:
    """A key to compare Windows paths by: resolved, in lower case, with forward slashes."""
    slashed = with_slashes(path).lower()
    if parts := _VOLUME.fullmatch(slashed):
        return parts[1] + posixpath.normpath("/" + (parts[2] or "").lstrip("/")).rstrip("/")
    return posixpath.normpath(slashed)
