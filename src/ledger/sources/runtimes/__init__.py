"""Facts about each runtime, kept as data: one TOML file for each, named like the runtime."""

import tomllib
from fnmatch import fnmatchcase
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

from pydantic import Field

from ledger.entry_fields import Effect
from ledger.events.fields import Model


class Alias(Model):
    """Another name under which an authority can grant a tool."""

    tool: str
    """A regular expression for the tool's whole name."""
    alias: str
    r"""The other name. `\1` stands for the expression's first group."""


class Limits(Model):
    """The runtime's own limits on delegation, which hold where the policy sets none."""

    depth: int | None = None
    subagents: int | None = None
    concurrent_subagents: int | None = None


EditKind = Literal["replacement", "edit_list", "search_replace", "whole_file", "file_changes", "patch"]


class EditFormat(Model):
    """Where the arguments of a write tool hold the change that it makes."""

    kind: EditKind
    argument: str | None = None
    """The argument with the new content. None if the call's arguments are that content themselves."""
    old_argument: str | None = None
    """For a replacement, the argument with the text that is replaced."""
    tool: str | None = None
    """The only tool that uses it, where the arguments alone could be taken for another format."""


class Runtime(Model):
    """The facts about a runtime that do not depend on any log."""

    name: str
    tools: dict[Effect, tuple[str, ...]] = Field(default_factory=dict)
    """Its built-in tools, by what they do."""
    target_arguments: tuple[str, ...] = ()
    """The arguments that name the file or address that a call acts on."""
    connector_marks: tuple[str, ...] = ()
    """Patterns, with `*`, for the names of tools from MCP servers, connectors and plugins."""
    marks_all_connectors: bool = False
    """Whether a tool without such a mark is certainly none of those."""
    command_arguments: tuple[str, ...] = ()
    """The arguments that hold the command line of a call that executes."""
    folder_arguments: tuple[str, ...] = ()
    """The arguments that name the folder in which a command line starts."""
    keeps_folder: bool = False
    """Whether a command line can start in the folder that the one before it was left in."""
    tools_without_commands: tuple[str, ...] = ()
    """Tools that execute, but only stop a process."""
    tools_in_other_languages: tuple[str, ...] = ()
    """Tools that execute something else than a POSIX shell's command line."""
    powershell_on_windows: bool = False
    """Whether its command lines are PowerShell where the project is on Windows."""
    unrestricted_tools: tuple[str, ...] = ()
    """Tools that no authority governs: plumbing, hosted tools, and wrappers whose inner calls are checked."""
    retired_tools: tuple[str, ...] = ()
    """Tools that agent files still list, but that a child no longer gets."""
    unchecked_modes: tuple[str, ...] = ()
    """The labels of an authority under which it asks for no permission."""
    aliases: tuple[Alias, ...] = ()
    edit_formats: tuple[EditFormat, ...] = ()
    limits: Limits = Limits()
    clamps_children: bool = False
    """Whether it cuts a child's authority down to the parent's ceiling, whatever the agent's file asks."""
    records_ends: bool = True
    """Whether a task without a recorded end can be taken to be running."""
    spans_omit_messages: bool = False
    """Whether its own OpenTelemetry spans lack what the human says during a turn."""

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
