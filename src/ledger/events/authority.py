"""What an agent may do, and whether one boundary stays inside another."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase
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
        if self.denied_tools and ceiling.denied_tools:
            inherited["denied_tools"] = (*ceiling.denied_tools, *self.denied_tools)
        if self.permissions and ceiling.permissions:
            inherited["permissions"] = ceiling.permissions | self.permissions
        return self.model_copy(update=inherited)

    def beyond(self, ceiling: "Authority") -> list[str]:
        """Name each thing that this boundary grants and the ceiling withholds."""
        return [*self._extra_tools(ceiling), *self._extra_actions(ceiling), *self._extra_paths(ceiling)]

    def _extra_tools(self, ceiling: "Authority") -> Iterator[str]:
        for tool in self.tools or ():
            reaches_denied = any(
                _matches(tool, (denied,))
                or (_matches(denied, (tool,)) and not _matches(denied, self.denied_tools))
                for denied in ceiling.denied_tools or ()
            )
            unlisted = ceiling.tools is not None and not _matches(tool, ceiling.tools)
            if (unlisted or reaches_denied) and not _matches(tool, self.denied_tools):
                yield f"tool {tool}"
        for tool, permission in (self.permissions or {}).items():
            allowed = (ceiling.permissions or {}).get(tool, "always")
            if _STRICTEST_FIRST.index(permission) > _STRICTEST_FIRST.index(allowed):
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
    return any(fnmatchcase(tool, pattern) for pattern in patterns or ())


def _below(path: str, roots: tuple[str, ...]) -> bool:
    path = posixpath.normpath(path)
    escapes = path.startswith(("/", "../")) or path == ".."
    return any(
        root in (path, "/") or path.startswith(f"{root}/") or (root == "." and not escapes)
        for root in map(posixpath.normpath, roots)
    )


READ_ONLY = Authority(effects=("read",), write_paths=())
READ_WRITE = Authority(effects=("read", "write"))
