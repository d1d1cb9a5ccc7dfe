"""The top level of the command line: finds a command by its name, and lists them all for `ledger --help`."""

import keyword
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer

from .commands import SECTIONS
from .conversion import skip_needless_conversions
from .help import Command, Group, Rows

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
        described = f"{summary}\n\n{getattr(module, 'DETAILS', '').strip()}".strip()
        single.command(name, cls=Command, help=described, epilog=module.EXAMPLES)(module.run)
        return typer.main.get_command(single)

    def __iter__(self) -> Iterator[str]:
        return iter(_SUMMARIES)

    def __len__(self) -> int:
        return len(_SUMMARIES)


class Overview(Group):
    """The group of all commands. It lists them without loading any."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = _Commands()  # type: ignore[assignment]
        skip_needless_conversions(self)

    def sections(self) -> dict[str, Rows]:
        width = max(map(len, _SUMMARIES))
        return {
            heading: [(name.ljust(width), summary) for name, summary in commands.items()]
            for heading, commands in SECTIONS.items()
        }
