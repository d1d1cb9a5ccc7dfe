"""What an agent may do."""

from typing import Annotated, Literal

from ledger.entry_fields import Basis, Effect
from ledger.events.fields import Model, Name, Structure

Permission = Literal["never", "ask", "always"]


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


READ_ONLY = Authority(effects=("read",), write_paths=())
READ_WRITE = Authority(effects=("read", "write"))
