"""What an agent may do, and whether one boundary stays inside another."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from ledger.events.fields import Basis, Effect, Model, Name, Structure

Permission = Literal["never", "ask", "always"]
_STRICTEST_FIRST: tuple[Permission, ...] = ("never", "ask", "always")


class Authority(Model):
    """A boundary. A field that is None is not stated, which is neither "all" nor "none"."""

    tools: Annotated[tuple[Name, ...] | None, Structure] = None
    """The tools that may be called: names, or patterns with `*`."""
    denied_tools: Annotated[tuple[Name, ...] | None, Structure] = None
    """Tools that may not be called, even if `tools` matches them."""
    permissions: Annotated[dict[Name, Permission] | None, Structure] = None
    """Per tool: whether a call needs approval."""
    effects: Annotated[tuple[Effect, ...] | None, Structure] = None
    """The kinds of action that are allowed."""
    connectors: Annotated[bool | None, Structure] = None
    """Whether MCP tools, connectors and plugins are allowed."""
    read_paths: tuple[str, ...] | None = None
    """The files and folders that may be read."""
    write_paths: tuple[str, ...] | None = None
    """The files and folders that may be written."""
    label: Annotated[Name | None, Structure] = None
    """What the boundary is called, such as "safe". A label grants and forbids nothing."""
    basis: Annotated[Basis, Structure] = "declared"

    def within(self, ceiling: "Authority | None") -> Self:
        """This boundary, with the ceiling's limits wherever it states none of its own."""
        if ceiling is None:
            return self
        inherited = {name: limit for name, limit in ceiling if getattr(self, name) is None}
        if self.denied_tools is not None and ceiling.denied_tools:
            inherited["denied_tools"] = (*ceiling.denied_tools, *self.denied_tools)
        if self.permissions is not None and ceiling.permissions:
            inherited["permissions"] = ceiling.permissions | self.permissions
        return self.model_copy(update=inherited)

    def beyond(self, ceiling: "Authority") -> list[str]:
        """Name each thing that this boundary grants and the ceiling withholds."""
        return [
            *self._extra_tools(ceiling),
            *self._extra_permissions(ceiling),
            *self._extra_actions(ceiling),
            *self._extra_paths(ceiling),
        ]

    def _extra_tools(self, ceiling: "Authority") -> Iterator[str]:
        for tool in self.tools or ():
            unlisted = ceiling.tools is not None and not _matches(tool, ceiling.tools)
            banned = (
                denied for denied in ceiling.denied_tools or () if not _matches(denied, self.denied_tools)
            )
            if (unlisted or any(_overlap(tool, denied) for denied in banned)) and not _matches(
                tool, self.denied_tools
            ):
                yield f"tool {tool}"

    def _extra_permissions(self, ceiling: "Authority") -> Iterator[str]:
        """An entry for a tool's own name overrules a pattern, on either side."""
        ours, theirs = self.permissions or {}, ceiling.permissions or {}
        for tool, permission in ours.items():
            touched = [tool] if tool in theirs and "*" not in tool else theirs
            limits = (
                theirs[name]
                for name in touched
                if _overlap(tool, name) and (name == tool or "*" in name or name not in ours)
            )
            if any(_STRICTEST_FIRST.index(permission) > _STRICTEST_FIRST.index(limit) for limit in limits):
                yield f"permission {permission} for {tool}"

    def _extra_actions(self, ceiling: "Authority") -> Iterator[str]:
        if ceiling.effects is not None:
            yield from (f"effect {effect}" for effect in self.effects or () if effect not in ceiling.effects)
        if self.connectors and ceiling.connectors is False:
            yield "connectors"

    def _extra_paths(self, ceiling: "Authority") -> Iterator[str]:
        for action, paths, roots in (
            ("reading", self.read_paths, ceiling.read_paths),
            ("writing", self.write_paths, ceiling.write_paths),
        ):
            if roots is not None:
                yield from (f"{action} {path}" for path in paths or () if not _below(path, roots))


def _matches(tool: str, patterns: tuple[str, ...] | None) -> bool:
    """For a `tool` that is itself a pattern: whether one of the others covers all that it does."""
    return any(fnmatchcase(tool, re.sub(r"[?[]", r"[\g<0>]", pattern)) for pattern in patterns or ())


def _overlap(first: str, second: str) -> bool:
    """Whether some tool's name matches both."""
    if "*" not in first or "*" not in second:
        return _matches(first, (second,)) or _matches(second, (first,))
    ones, others = first.split("*"), second.split("*")
    begin_alike = ones[0].startswith(others[0]) or others[0].startswith(ones[0])
    return begin_alike and (ones[-1].endswith(others[-1]) or others[-1].endswith(ones[-1]))


def _below(path: str, roots: tuple[str, ...]) -> bool:
    inner = PurePosixPath(posixpath.normpath(path))
    for root in (PurePosixPath(posixpath.normpath(root)) for root in roots):
        rest = inner.parts[len(root.parts) :]
        leaves = ".." in rest or (not root.parts and str(inner).startswith(("/", "~")))
        if str(root) == "/" or (inner.parts[: len(root.parts)] == root.parts and not leaves):
            return True
    return False


READ_ONLY = Authority(effects=("read",), write_paths=())
READ_WRITE = Authority(effects=("read", "write"))
