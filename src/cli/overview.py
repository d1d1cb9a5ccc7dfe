"""What `ledger --help` prints."""

from typing import Any

import typer
from typer.core import TyperGroup

from .exits import BAD_INPUT


class Overview(TyperGroup):
    """Lists the commands under their headings, as plain text.

    Typer's panels load a Markdown parser and a syntax highlighter, which takes as long as Typer itself.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:  # Typer's `no_args_is_help` prints only panels.
            typer.echo(ctx.get_help())
            raise typer.Exit(BAD_INPUT)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super(TyperGroup, self).format_help(ctx, formatter)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        self.format_commands(ctx, formatter)
        with formatter.section("Options"):
            formatter.write_dl([option.get_help_record(ctx) for option in self.get_params(ctx)])

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        sections: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            rows = sections.setdefault(getattr(command, "rich_help_panel", "Commands"), [])
            rows.append((name.ljust(width), command.help or ""))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)
