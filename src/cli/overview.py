"""The top level of the command line: finds a command by its name, and prints `ledger --help`."""

import keyword
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from .commands import SECTIONS
from .conversion import Command, as_plain_flag, skip_needless_conversions
from .exits import BAD_INPUT

_SUMMARIES = {name: summary for section in SECTIONS.values() for name, summary in section.items()}


class _Commands(Mapping[str, Any]):
    """The commands by name. Looking one up imports its module."""

    def __getitem__(self, name: str) -> Any:
        summary = _SUMMARIES[name]
        module = import_module(f".commands.{name}{'_' * keyword.iskeyword(name)}", __package__)
        if hasattr(module, "group"):
            group = typer.main.get_group(module.group)
            group.name, group.help = name, summary
            return group
        single = typer.Typer(add_completion=False)
        single.command(name, cls=Command, help=summary)(module.run)
        return typer.main.get_command(single)

    def __iter__(self) -> Iterator[str]:
        return iter(_SUMMARIES)

    def __len__(self) -> int:
        return len(_SUMMARIES)


class Overview(TyperGroup):
    """A group that loads commands on demand, and lists them under their headings as plain text.

    Typer's panels load a Markdown parser and a syntax highlighter, which takes as long as Typer itself.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = _Commands()  # type: ignore[assignment]
        skip_needless_conversions(self)

    def get_help_option(self, ctx: Any) -> Any:
        return as_plain_flag(super().get_help_option(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:  # Typer's `no_args_is_help` prints only panels.
            typer.echo(ctx.get_help())
            raise typer.Exit(BAD_INPUT)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super(TyperGroup, self).format_help(ctx, formatter)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _SUMMARIES))
        for heading, commands in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])
        with formatter.section("Options"):
            formatter.write_dl([option.get_help_record(ctx) for option in self.get_params(ctx)])
