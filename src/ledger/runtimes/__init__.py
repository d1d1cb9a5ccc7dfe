"""Facts about each runtime, kept as data: one TOML file for each, named like the runtime."""

import tomllib
from fnmatch import fnmatchcase
from functools import cache, cached_property
from importlib.resources import files

from pydantic import Field

from ledger.events.fields import Effect, Model


class Runtime(Model):
    """What is known of a runtime, whatever a particular log says."""

    name: str
    tools: dict[Effect, tuple[str, ...]] = Field(default_factory=dict)
    """Its built-in tools, by what they do."""
    target_arguments: tuple[str, ...] = ()
    """The arguments that name the file or address that a call acts on."""
    connector_marks: tuple[str, ...] = ()
    """Patterns, with `*`, for the names of tools from MCP servers, connectors and plugins."""
    marks_all_connectors: bool = False
    """Whether a tool without such a mark is certainly none of those."""

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """The effect of each built-in tool."""
        return {tool: effect for effect, tools in self.tools.items() for tool in tools}

    def is_connector(self, tool: str) -> bool | None:
        """Whether a tool comes from an MCP server, a connector or a plugin. None if its name does not say."""
        if any(fnmatchcase(tool, mark) for mark in self.connector_marks):
            return True
        return False if self.marks_all_connectors or tool in self.effects else None


@cache
def runtimes() -> dict[str, Runtime]:
    """Every known runtime, by its name."""
    texts = {
        file.name.removesuffix(".toml"): file.read_text("utf-8")
        for file in files(__name__).iterdir()
        if file.name.endswith(".toml")
    }
    return {name: Runtime(name=name, **tomllib.loads(texts[name])) for name in sorted(texts)}
