"""Splits a program's arguments into options and operands, by the facts in programs.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from ledger.shell.model import Command, Word


@cache
def data(name: str) -> dict[str, Any]:
    """One of this package's TOML files."""
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))


@dataclass(slots=True)
class Arguments:
    """A command's options and operands. Combined options are apart: `-rf` gives `-r` and `-f`."""

    options: dict[str, list[Word]] = field(default_factory=dict)
    """Each option, with the values that it was given."""
    operands: list[Word] = field(default_factory=list)

    def has(self, names: str) -> bool:
        """Whether it has one of these options, which spaces separate."""
        return any(name in self.options for name in names.split())

    def values(self, names: str) -> list[Word]:
        return [value for name in names.split() for value in self.options.get(name, ())]


def split(program: str, words: Sequence[Word], *, stop_at_operand: bool = False) -> Arguments:
    """Read arguments as getopt does. With `stop_at_operand`, all from the first operand on are operands."""
    found, with_values, rest = Arguments(), _options_with_values(program), iter(words)
    for word in rest:
        if word == "--":
            break
        if not word.startswith("-") or word == "-":
            found.operands.append(word)
            if stop_at_operand:
                break
            continue
        name, value = _long(word) if word.startswith("--") else _short(word, with_values, found)
        if takes_name := f"{name}+" in with_values:
            next(rest, None)
        if value is None and (takes_name or name in with_values):
            value = next(rest, None)
        found.options.setdefault(name, []).extend(() if value is None else [value])
    found.operands.extend(rest)
    return found


def arguments_of(command: Command) -> Arguments:
    """The command's options and operands. A version, as in `npx codex@latest`, makes no difference."""
    name = f"git {command.subcommand}" if command.subcommand else command.program.partition("@")[0]
    return split(name, command.arguments)


def _long(word: Word) -> tuple[str, Word | None]:
    name, equals, value = word.partition("=")
    return name, type(word)(value) if equals else None


def _short(word: Word, with_values: frozenset[str], found: Arguments) -> tuple[str, Word | None]:
    """The last option of a group such as `-xvf`, with its value. Those before it are added to `found`."""
    for index in range(1, len(word) - 1):
        name = f"-{word[index]}"
        if name in with_values or f"{name}?" in with_values:
            return name, type(word)(word[index + 1 :])
        found.options.setdefault(name, [])
    return f"-{word[-1]}", None


def _options_with_values(program: str) -> frozenset[str]:
    return _values_by_program().get(program, frozenset())


@cache
def _values_by_program() -> dict[str, frozenset[str]]:
    facts = data("programs")
    own = {program: frozenset(names.split()) for program, names in facts["values"].items()}
    return own | {alias: own.get(name.split()[0], frozenset()) for alias, name in facts["aliases"].items()}


def usual_name(program: str) -> str:
    """The name under which a program's facts stand, such as `docker` for `podman`."""
    return str(data("programs")["aliases"].get(program, program))


def is_like_bash(shell: str) -> bool:
    """Whether the shell of this name or path has a language that `parse` reads."""
    return shell.replace("\\", "/").rpartition("/")[2].removesuffix(".exe") in data("programs")["shells"]
