"""What `--help` prints, as plain text. docs/reference/commands.md is made of the same parts.

Typer's panels name Python's types, and load a Markdown parser that takes as long as Typer itself.
"""

from collections.abc import Iterable
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from .conversion import as_plain_flag, skip_needless_conversions
from .exits import BAD_INPUT

Rows = list[tuple[str, str]]


def usage(command: Any) -> list[str]:
    """The words after a command's name."""
    required = [f"{each.opts[0]} {each.metavar}" for each in _options(command.params) if each.required]
    return [*(each.metavar for each in _arguments(command.params)), *required, "[OPTIONS]"]


def argument_rows(parameters: Iterable[Any]) -> Rows:
    return [(_bare(each.metavar), each.help) for each in _arguments(parameters)]


def option_rows(parameters: Iterable[Any]) -> Rows:
    return [(_spelled(each), _explained(each)) for each in _options(parameters)]


def _arguments(parameters: Iterable[Any]) -> list[Any]:
    return [each for each in parameters if each.param_type_name == "argument"]


def _options(parameters: Iterable[Any]) -> list[Any]:
    return [each for each in parameters if each.param_type_name == "option" and not each.hidden]


def _bare(metavar: str) -> str:
    name = metavar.removesuffix("...")
    return name[1:-1] if name.startswith("[") else name


def _spelled(option: Any) -> str:
    names = ", ".join((*option.opts, *option.secondary_opts))
    return names if option.is_flag else f"{names} {option.metavar}"


def _explained(option: Any) -> str:
    if option.is_flag or option.default is None:
        return str(option.help)
    return f"{option.help} Default: {str(option.default).removesuffix('.0')}."


def _write_section(formatter: Any, heading: str, rows: Rows) -> None:
    if rows:
        with formatter.section(heading):
            formatter.write_dl(rows)


class Command(TyperCommand):
    """A command with plain help. Its `epilog` holds examples, one a line."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        skip_needless_conversions(self)

    def get_help_option(self, ctx: Any) -> Any:
        return as_plain_flag(super().get_help_option(ctx))

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return usage(self)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        _write_section(formatter, "Arguments", argument_rows(self.params))
        _write_section(formatter, "Options", option_rows(self.get_params(ctx)))
        with formatter.section("Examples"):
            for example in (self.epilog or "").strip().splitlines():
                formatter.write(f"  {example}\n")


class Group(TyperGroup):
    """A group of commands with plain help, which it also prints if it is given no command."""

    def sections(self) -> dict[str, Rows]:
        """The commands with their summaries, by heading."""
        summaries = {
            name: (command.help or "").partition("\n\n")[0] for name, command in self.commands.items()
        }
        return {"Commands": list(summaries.items())}

    def get_help_option(self, ctx: Any) -> Any:
        return as_plain_flag(super().get_help_option(ctx))

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["COMMAND", "[OPTIONS]"]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:  # Typer's `no_args_is_help` prints only panels.
            typer.echo(ctx.get_help())
            raise typer.Exit(BAD_INPUT)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        for heading, rows in self.sections().items():
            _write_section(formatter, heading, rows)
        _write_section(formatter, "Options", option_rows(self.get_params(ctx)))
        self.format_epilog(ctx, formatter)
