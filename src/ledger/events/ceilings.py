"""Compares an authority with a ceiling, which is the most that the parent may hand on."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ledger.events.authority import Authority, Permission
from ledger.paths import is_windows, joined, windows_key

_STRICTEST_FIRST: tuple[Permission, ...] = ("never", "ask", "always")


def within(boundary: Authority, ceiling: Authority | None) -> Authority:
    """The boundary, with the ceiling's limits wherever it states none of its own."""
    if ceiling is None:
        return boundary
    inherited = {name: limit for name, limit in ceiling if getattr(boundary, name) is None}
    if boundary.denied_tools is not None and ceiling.denied_tools:
        inherited["denied_tools"] = tuple(dict.fromkeys((*ceiling.denied_tools, *boundary.denied_tools)))
    if boundary.permissions is not None and ceiling.permissions:
        inherited["permissions"] = ceiling.permissions | boundary.permissions
    return boundary.model_copy(update=inherited)


def beyond(boundary: Authority, ceiling: Authority, project: str | None = None) -> list[str]:
    """Name each thing that the boundary grants and the ceiling withholds. Paths begin at the project."""
    return [
        *_extra_tools(boundary, ceiling),
        *_extra_permissions(boundary, ceiling),
        *_extra_actions(boundary, ceiling),
        *_extra_paths(boundary, ceiling, project),
    ]


def _extra_tools(boundary: Authority, ceiling: Authority) -> Iterator[str]:
    banned = [denied for denied in ceiling.denied_tools or () if not _matches(denied, boundary.denied_tools)]
    for tool in boundary.tools or ():
        unlisted = ceiling.tools is not None and not _matches(tool, ceiling.tools)
        if (unlisted or any(_overlap(tool, denied) for denied in banned)) and not _matches(
            tool, boundary.denied_tools
        ):
            yield f"tool {tool}"


def _extra_permissions(boundary: Authority, ceiling: Authority) -> Iterator[str]:
    """The permissions that are looser than the ceiling's. An exact name overrules a pattern."""
    ours, theirs = boundary.permissions or {}, ceiling.permissions or {}
    for tool, permission in ours.items():
        touched = [tool] if tool in theirs and "*" not in tool else theirs
        limits = (
            theirs[name]
            for name in touched
            if _overlap(tool, name) and (name == tool or "*" in name or name not in ours)
        )
        if any(_STRICTEST_FIRST.index(permission) > _STRICTEST_FIRST.index(limit) for limit in limits):
            yield f"permission {permission} for {tool}"


def _extra_actions(boundary: Authority, ceiling: Authority) -> Iterator[str]:
    if ceiling.effects is not None:
        yield from (f"effect {effect}" for effect in boundary.effects or () if effect not in ceiling.effects)
    if boundary.connectors and ceiling.connectors is False:
        yield "connectors"


def _extra_paths(boundary: Authority, ceiling: Authority, project: str | None) -> Iterator[str]:
    for action, paths, roots in (
        ("reading", boundary.read_paths, ceiling.read_paths),
        ("writing", boundary.write_paths, ceiling.write_paths),
    ):
        if roots is not None:
            yield from (f"{action} {path}" for path in paths or () if not _below(path, roots, project))


def _matches(tool: str, patterns: tuple[str, ...] | None) -> bool:
    """Whether a pattern matches the tool or, if the tool is itself a pattern, covers all of it."""
    return any(fnmatchcase(tool, re.sub(r"[?[]", r"[\g<0>]", pattern)) for pattern in patterns or ())


def _overlap(first: str, second: str) -> bool:
    """Whether some tool's name matches both."""
    if "*" not in first or "*" not in second:
        return _matches(first, (second,)) or _matches(second, (first,))
    ones, others = first.split("*"), second.split("*")
    begin_alike = ones[0].startswith(others[0]) or others[0].startswith(ones[0])
    return begin_alike and (ones[-1].endswith(others[-1]) or others[-1].endswith(ones[-1]))


def _below(path: str, roots: tuple[str, ...], project: str | None) -> bool:
    inner, *folders = (_resolved(joined(each, project)) for each in (path, *roots))
    for root in folders:
        rest = inner.parts[len(root.parts) :]
        leaves = ".." in rest or (not root.parts and str(inner).startswith(("/", "~")))
        if str(root) == "/" or (inner.parts[: len(root.parts)] == root.parts and not leaves):
            return True
    return False


def _resolved(path: str) -> PurePosixPath:
    return PurePosixPath(f"/{windows_key(path)}" if is_windows(path) else posixpath.normpath(path))
